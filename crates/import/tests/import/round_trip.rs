use firn_import::export::ExportFormat;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value};

use crate::{drafts, fixture};

fn export(format: ExportFormat, links: &[Map<String, Value>]) -> Vec<u8> {
    let mut file = format.header();
    format.write(links, &mut file).unwrap();
    file
}

const TEXT: &str = "[=+@'\",;|\\[a0é-]([=+@'\",;|\\]a0é \r\n\t-]{0,6}[\"',\\]a])?";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_comes_back_unchanged_and_no_cell_is_a_formula(
        title in TEXT,
        tags in prop::collection::btree_set(TEXT, 0..3),
        code in "[+a0-][+a0E.-]{2,4}",
    ) {
        let original = fixture("firn.jsonl");
        let mut links: Vec<Map<_, _>> =
            serde_json::Deserializer::from_slice(&original).into_iter().map(Result::unwrap).collect();
        let mut expected = drafts(&original);
        expected[0].title = Some(title.clone());
        expected[0].tags = tags.into_iter().collect();
        expected[0].code = Some(code.parse().unwrap());
        links[0]["title"] = title.into();
        links[0]["tags"] = expected[0].tags.clone().into();
        links[0]["short_url"] = format!("https://go.example.com/{code}").into();
        links[0]["code"] = code.into();

        let table = export(ExportFormat::Csv, &links);
        prop_assert_eq!(&drafts(&table), &expected);
        prop_assert_eq!(&drafts(export(ExportFormat::Jsonl, &links)), &expected);
        for record in csv::Reader::from_reader(&table[..]).records() {
            prop_assert!(record.unwrap().iter().all(|cell| !cell.starts_with(['=', '+', '-', '@', '\t', '\r'])));
        }
    }
}
