use firn_core::prefix::{Prefix, Replacement};

#[test]
fn a_prefix_is_replaced_once_and_a_host_is_matched_whole() {
    for (old, new, url, expected) in [
        ("old.example", "new.example", "http://OLD.example/a?b#c", Some("http://new.example/a?b#c")),
        (
            "old.example/",
            "https://new.example/shop/",
            "http://old.example/a",
            Some("https://new.example/shop/a"),
        ),
        ("old.example/docs/", "new.example", "https://old.example/docs/a", Some("https://new.example/a")),
        ("http://a.example", "https://a.example", "http://a.example/x", Some("https://a.example/x")),
        ("https://old.example", "new.example", "http://old.example/", None),
        ("old.example", "new.example", "https://old.example.org/", None),
        ("old.example", "new.example", "https://old.example:8443/", None),
        ("old.example", "new.example", "https://a.example/?to=https://old.example/", None),
        (
            "a.example/docs",
            "a.example/docs/v2",
            "https://a.example/docs/x",
            Some("https://a.example/docs/v2/x"),
        ),
        ("a.example/docs", "a.example/docs/v2", "https://a.example/docs/v2/x", None),
    ] {
        let replacement =
            Replacement::new(Prefix::parse(old, &[]).unwrap(), Prefix::parse(new, &[]).unwrap());
        assert_eq!(replacement.apply(url).as_deref(), expected, "{old} to {new} in {url}");
    }
}
