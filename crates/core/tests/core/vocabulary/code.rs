use firn_core::Code;
use firn_core::code::CodeError;

fn parse(text: &str) -> Result<String, CodeError> {
    text.parse::<Code>().map(|code| code.to_string())
}

#[test]
fn a_chosen_code_is_kept_as_typed() {
    let longest = "é".repeat(100);
    for code in [
        "SpringSale",
        "메뉴",
        "हिन्दी",
        "👨‍👩‍👧",
        "🇩🇪",
        "1️⃣",
        "a-b_c.d~e+",
        "docs/v2/intro",
        "007",
        "apple",
        "api-2",
        "-x",
        &longest,
    ] {
        assert_eq!(parse(code).as_deref(), Ok(code));
    }
}

#[test]
fn codes_are_compared_in_nfc() {
    assert_eq!("cafe\u{301}".parse::<Code>(), "caf\u{e9}".parse());
}

#[test]
fn what_could_not_be_visited_is_refused() {
    for (code, error) in [
        ("", CodeError::Empty),
        ("promo?lang=de", CodeError::Character('?')),
        ("promo#top", CodeError::Character('#')),
        ("50%", CodeError::Character('%')),
        ("a b", CodeError::Character(' ')),
        ("a\\b", CodeError::Character('\\')),
        ("a\r\nb", CodeError::Character('\r')),
        ("<b>", CodeError::Character('<')),
        ("a\u{202e}b", CodeError::Character('\u{202e}')),
        ("/a", CodeError::Slash),
        ("a/", CodeError::Slash),
        ("a//b", CodeError::Slash),
        ("..", CodeError::DotSegment),
        ("a/./b", CodeError::DotSegment),
        ("api", CodeError::Reserved("api")),
        ("app/x", CodeError::Reserved("app")),
        ("-/preview", CodeError::Reserved("-")),
        (&"a".repeat(101), CodeError::TooLong),
    ] {
        assert_eq!(parse(code), Err(error), "{code:?}");
    }
}

#[test]
fn every_letter_case_folds_alike() {
    let folded = |text: &str| text.parse::<Code>().unwrap().folded();
    for (one, other) in [("open-day", "OPEN-DAY"), ("Straße", "STRASSE"), ("οδος", "ΟΔΟΣ"), ("меню", "МЕНЮ")]
    {
        assert_eq!(folded(one), folded(other));
    }
    assert_ne!(folded("cafe"), folded("café"));
}
