use firn_core::Destination;
use firn_core::destination::DestinationError;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn parse(text: &str) -> Result<String, DestinationError> {
    Destination::parse(text, &[]).map(|url| url.to_string())
}

#[test]
fn a_valid_ascii_url_is_kept_byte_for_byte() {
    for url in [
        "https://example.com/find?red+blue",
        "https://example.com/annual%20plan.pdf",
        "https://example.com/a%20b?x=1%262",
        "https://example.com",
        "HTTPS://Example.COM:443/a/../b?q='x'&r=%7e#",
        "http://[2001:db8::1]:8080/?a[]=1",
        "https://example.com/?next=https://other.example/@me",
    ] {
        assert_eq!(parse(url).as_deref(), Ok(url));
    }
}

#[test]
fn anything_else_is_trimmed_completed_and_encoded_once() {
    for (typed, stored) in [
        ("https://example.com/annual plan.pdf", "https://example.com/annual%20plan.pdf"),
        ("https://example.com/a%20b c", "https://example.com/a%20b%20c"),
        ("https://café.example.com/", "https://xn--caf-dma.example.com/"),
        ("  https://example.com/menu \n", "https://example.com/menu"),
        ("\u{feff}https://example.com/menu\u{a0}", "https://example.com/menu"),
        ("example.com/pricing", "https://example.com/pricing"),
        ("example.com:8443/x", "https://example.com:8443/x"),
        ("example.com/?to=https://other.example", "https://example.com/?to=https://other.example"),
        ("//example.com/x", "https://example.com/x"),
        ("https:example.com", "https://example.com/"),
        ("https://example.com/a\r\nSet-Cookie: x", "https://example.com/aSet-Cookie:%20x"),
    ] {
        assert_eq!(parse(typed).as_deref(), Ok(stored), "{typed:?}");
    }
}

#[test]
fn what_is_no_url_is_refused() {
    assert_eq!(parse(" \n"), Err(DestinationError::Empty));
    for text in ["not a url", "hello", "/docs/page.html", "12345", "1.5", "https://", "http://exa mple.com"] {
        assert!(
            matches!(parse(text), Err(DestinationError::Malformed(_))),
            "{text:?} gave {:?}",
            parse(text)
        );
    }
    for text in
        ["https://user:secret@example.com/", "https://example.com@evil.example/", "someone@example.com"]
    {
        assert_eq!(parse(text), Err(DestinationError::Credentials), "{text:?}");
    }
}

#[test]
fn other_schemes_pass_only_where_they_are_allowed() {
    let allowed = ["market", "tel", "javascript", "data"].map(String::from);
    for url in ["market://details?id=com.example.notes", "tel:+1-202-555-0142", "tel:911"] {
        assert_eq!(Destination::parse(url, &allowed).unwrap().as_str(), url);
        let scheme = url.split(':').next().unwrap();
        assert!(parse(url).unwrap_err().to_string().contains(&format!("--allow-schemes {scheme}")));
    }
    for url in ["javascript:alert(1)", " JaVa\tScript:alert(1)", "data:text/html,x", "file:///etc/passwd"] {
        assert!(
            matches!(Destination::parse(url, &allowed), Err(DestinationError::UnsafeScheme(_))),
            "{url:?}"
        );
    }
}

#[test]
fn the_length_limit_holds_before_and_after_encoding() {
    let of_length = |length: usize| format!("https://example.com/{}", "a".repeat(length - 20));
    assert_eq!(parse(&of_length(8192)), Ok(of_length(8192)));
    assert_eq!(parse(&of_length(8193)), Err(DestinationError::TooLong));
    assert_eq!(parse(&format!("https://example.com/{}", "é".repeat(2000))), Err(DestinationError::TooLong));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8192), failure_persistence: None, cases: 2000, ..Config::default() })]

    #[test]
    fn whatever_passes_fits_a_header_and_passes_again_unchanged(
        text in r"(https?:/{0,3}|//| )?[a-zé.]{1,6}\.example(:80)?[/\\?#]([ -~]|\r\n|\t|%[0-9a-f]{2}|[é메🌱\x00\x7f]){0,20}",
    ) {
        if let Ok(url) = parse(&text) {
            prop_assert!(url.starts_with("http://") || url.starts_with("https://"), "{url:?}");
            prop_assert!(url.bytes().all(|byte| byte.is_ascii_graphic()), "{url:?}");
            prop_assert_eq!(parse(&url), Ok(url));
        }
    }

    #[test]
    fn any_valid_ascii_url_comes_back_the_same(
        url in r"https?://[a-wA-W]{1,8}\.example(:[1-9][0-9]{0,3})?(/([a-zA-Z0-9._~!$&'()*+,;=:@/?#-]|%[0-9a-fA-F]{2}){0,40})?",
    ) {
        prop_assert_eq!(parse(&url), Ok(url));
    }
}
