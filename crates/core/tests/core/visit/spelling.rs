use firn_core::Code;
use firn_core::visit::{Match, Spelling, spellings};
use proptest::prelude::*;

use super::seeded;

/// `~code` is in any case, and `code|rest` a prefix.
fn tried(path: &str) -> String {
    let shown = spellings(path).map(|Spelling { code, by }| match by {
        Match::Exact => code.to_string(),
        Match::AnyCase => format!("~{code}"),
        Match::Prefix { rest } => format!("{code}|{rest}"),
    });
    shown.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_path_is_tried_exactly_then_trimmed_then_in_any_case_then_by_its_longest_prefix() {
    for (path, expected) in [
        ("docs", "docs ~docs"),
        ("Docs/", "Docs ~Docs Docs|"),
        ("docs).", "docs ~docs"),
        ("v1.).", "v1. v1 ~v1. ~v1"),
        ("etc..", "etc.. etc. etc ~etc.. ~etc. ~etc"),
        ("docs%E3%80%82%20", "docs ~docs"),
        ("c++", "c++ ~c++"),
        ("a/b/c/d/e/f%20g", "a/b/c/d|e/f%20g a/b/c|d/e/f%20g a/b|c/d/e/f%20g a|b/c/d/e/f%20g"),
        ("cafe%CC%81", "café ~café"),
        ("docs/%2E%2e/secret", ""),
        ("%FF", ""),
        ("...", "... ~..."),
    ] {
        assert_eq!(tried(path), expected, "{path}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_path_costs_a_bounded_number_of_reads(path in "([a/.)é。]|%[0-9A-F]{0,2}){0,40}") {
        prop_assert!(spellings(&path).count() <= 14);
    }

    #[test]
    fn every_code_is_the_first_spelling_of_its_own_path(text in "[a-zA-Z0-9._~+/é메🎉-]{1,12}") {
        if let Ok(code) = text.parse::<Code>() {
            let path = code.as_path().to_string();
            prop_assert_eq!(spellings(&path).next(), Some(Spelling { code, by: Match::Exact }));
        }
    }
}
