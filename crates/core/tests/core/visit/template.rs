use firn_core::template::{Template, TemplateError};
use proptest::prelude::*;

#[test]
fn a_placeholder_stands_only_where_a_visitor_cannot_choose_the_site() {
    let in_host = [
        "https://{1}.example.com/",
        "https://example.com{1}",
        "https://example.com:{1}/",
        "{1}://a/",
        "example.com{path}",
        "https:{1}",
        "https://a.example@{1}/",
    ];
    for text in in_host {
        assert_eq!(Template::parse(text, &[]), Err(TemplateError::InHost), "{text}");
    }
    for (text, error) in [
        ("https://example.com/", TemplateError::Count),
        ("https://example.com/{0}", TemplateError::Braces),
        ("https://example.com/{name}", TemplateError::Braces),
        ("https://example.com/{1", TemplateError::Braces),
        ("https://example.com/%2{1}", TemplateError::InEscape),
    ] {
        assert_eq!(Template::parse(text, &[]), Err(error), "{text}");
    }
}

#[test]
fn segments_are_encoded_for_where_they_stand() {
    let template = Template::parse("example.com/{2}/{path}?q={path}#{1}{3}", &[]).unwrap();
    assert_eq!(
        template.fill("a%20b/é").unwrap().as_str(),
        "https://example.com/%C3%A9/a%20b/%C3%A9?q=a%20b%2F%C3%A9#a%20b"
    );
    assert_eq!(template.fill("/"), None);
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn no_text_leaves_its_place(text in "([ -.0-~é]|%2F|%0A|%25|%5C){1,20}") {
        let template = Template::parse("https://example.com/in/x{1}/end?a={1}&b=2#c", &[]).unwrap();
        let url = template.fill(&text).unwrap().to_url().unwrap();
        let (segments, names): (Vec<_>, Vec<_>) = (url.path_segments().unwrap().collect(), url.query_pairs().map(|(name, _)| name).collect());
        prop_assert_eq!((url.host_str(), segments.len(), segments[2], url.fragment()), (Some("example.com"), 3, "end", Some("c")));
        prop_assert_eq!(names, ["a", "b"]);
    }
}
