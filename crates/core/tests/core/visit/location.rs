use firn_core::visit::location::compose;
use firn_core::visit::query;
use proptest::prelude::*;

use super::{destination, seeded};

#[test]
fn a_query_is_appended_raw_before_the_fragment_and_the_destination_keeps_its_own_keys() {
    for (own, visitors, expected) in [
        ("/guide?v=2#install", "ref=mail", "/guide?v=2&ref=mail#install"),
        ("/find?red+blue", "", "/find?red+blue"),
        ("/", "a=1+2&b=%2520&b=&c", "/?a=1+2&b=%2520&b=&c"),
        ("/?utm_source=flyer", "utm_source=mailer&utm%5Fsource=x&y=1", "/?utm_source=flyer&y=1"),
        ("/#/page?tab=1", "tab=2", "/?tab=2#/page?tab=1"),
        ("/x?", "a=1", "/x?a=1"),
        ("/x?a=1&", "b=2", "/x?a=1&b=2"),
        ("/x", "qr", "/x"),
        ("/x?qr=own", "qr=1&qrcode=2", "/x?qr=own&qrcode=2"),
    ] {
        let own = destination(&format!("https://example.com{own}"));
        assert_eq!(compose(&own, "", visitors), format!("https://example.com{expected}"));
    }
}

#[test]
fn a_path_goes_below_the_destination_and_before_its_query() {
    for (own, path, expected) in [
        ("", "@evil.example", "/@evil.example"),
        ("/docs", "a%20b/c/", "/docs/a%20b/c/"),
        ("/docs/?v=2#top", "intro", "/docs/intro?v=2#top"),
        ("/docs", r"..\..\x", "/docs/..%5C..%5Cx"),
    ] {
        let own = destination(&format!("https://example.com{own}"));
        assert_eq!(compose(&own, path, ""), format!("https://example.com{expected}"));
    }
}

#[test]
fn a_campaign_is_the_visitors_utm_pairs_and_then_the_destinations() {
    for (own, visitors, expected) in [
        ("/", "", ""),
        ("/?utm_source=a&utm_medium=b#utm_term=c", "", "utm_source=a&utm_medium=b"),
        ("/?token=secret&utm_source=a", "", "utm_source=a"),
        ("/?utm_source=a", "id=7&utm_source=b%20c", "utm_source=b%20c&utm_source=a"),
    ] {
        assert_eq!(query::campaign(visitors, &destination(&format!("https://example.com{own}"))), expected);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_visitor_can_end_the_header_or_change_the_host_or_the_fragment(
        own in "(/[a-z]{0,3}){0,2}(\\?[a-z=&]{0,6})?(#[a-z?]{0,3})?",
        path in "[a-z/\\\\@.:?#%\r\n\0 é]{0,12}",
        query in "[a-z=&?#%\r\n\0 é]{0,12}",
    ) {
        let own = destination(&format!("https://example.com{own}"));
        let location = compose(&own, &path, &query);
        prop_assert!(location.bytes().all(|byte| byte.is_ascii_graphic()), "{location:?}");
        let (before, after) = (own.to_url().unwrap(), url::Url::parse(&location).unwrap());
        prop_assert_eq!((before.origin(), before.fragment()), (after.origin(), after.fragment()));
    }
}
