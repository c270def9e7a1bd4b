//! A small file cannot cost much: past a limit, it or its row is refused, and the refusal names the limit.

use std::io::{Cursor, Write};

use firn_import::{FileError, LinkFile, Options};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{read_with, told};

const MIB: usize = 1 << 20;
pub const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const HEADER: &str = r#"<row><c t="inlineStr"><is><t>url</t></is></c></row>"#;
const FIRST_STRING: &str = r#"<row><c t="s"><v>0</v></c></row>"#;

/// A workbook whose one sheet has a header and then `rows`. `parts` replace or join the usual ones.
pub fn workbook(rows: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let relation = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="r" Type="{RELATIONS}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let usual = [
        ("_rels/.rels", &*relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", &sheets(1)),
        (
            "xl/worksheets/sheet1.xml",
            &format!("<worksheet><sheetData>{HEADER}{rows}</sheetData></worksheet>"),
        ),
    ];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let usual = usual.iter().filter(|(name, _)| parts.iter().all(|(given, _)| given != name));
    for (name, text) in usual.chain(parts) {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn sheets(count: usize) -> String {
    let sheets: String =
        (0..count).map(|n| format!(r#"<sheet name="s{n}" sheetId="{n}" r:id="r"/>"#)).collect();
    format!(r#"<workbook xmlns:r="{RELATIONS}"><sheets>{sheets}</sheets></workbook>"#)
}

fn with_strings(rows: &str, text: &str, times: usize) -> Vec<u8> {
    let strings = format!("<sst>{}</sst>", format!("<si><t>{text}</t></si>").repeat(times));
    workbook(rows, &[("xl/sharedStrings.xml", &strings)])
}

#[track_caller]
fn is_refused(file: impl AsRef<[u8]>, words: &str) {
    match read_with(file, Options::default()) {
        Err(FileError::Malformed(cause)) => assert!(cause.contains(words), "{cause}"),
        other => panic!("{:?}", other.map(|(description, _)| description)),
    }
}

#[test]
fn a_workbook_that_unpacks_to_far_more_than_its_size_is_refused() {
    let mut file = with_strings(FIRST_STRING, &"a".repeat(MIB / 2), 50);
    is_refused(&file, "unpacks to more than the limit of 18 MiB");

    // The same, where the file understates the part's size.
    let size = ((MIB / 2 + 16) * 50 + 11) as u32;
    while let Some(at) = file.windows(4).position(|bytes| bytes == size.to_le_bytes()) {
        file[at..at + 4].copy_from_slice(&1000u32.to_le_bytes());
    }
    assert!(matches!(read_with(file, Options::default()), Err(FileError::Malformed(_))));
}

#[test]
fn one_huge_text_is_refused_however_it_is_written() {
    let (long, limit) = ("a".repeat(2 * MIB), "longer than the limit of 1 MiB");
    is_refused(with_strings(FIRST_STRING, &long, 1), limit);
    for text in
        [format!("<t>{long}</t>"), "<r><t>a</t></r>".repeat(MIB / 8), format!("<t><![CDATA[<{long}]]></t>")]
    {
        is_refused(workbook(&format!(r#"<row><c t="inlineStr"><is>{text}</is></c></row>"#), &[]), limit);
    }
}

#[test]
fn cells_that_repeat_a_long_text_or_stand_far_apart_are_refused() {
    let limit = "its cells hold more than the limit";
    is_refused(with_strings(&r#"<c t="s"><v>0</v></c>"#.repeat(2000), &"a".repeat(MIB / 2), 1), limit);
    let far: String = (2..400).map(|row| format!(r#"<row><c r="XFD{row}"><v>1</v></c></row>"#)).collect();
    is_refused(workbook(&far, &[]), limit);
}

#[test]
fn styles_sheets_and_nesting_that_multiply_are_refused() {
    let styles = format!(
        r#"<styleSheet><fonts><font><name val="{}"/></font></fonts><cellXfs>{}</cellXfs></styleSheet>"#,
        "f".repeat(MIB / 2),
        r#"<xf fontId="0"/>"#.repeat(1000)
    );
    is_refused(workbook("", &[("xl/styles.xml", &styles)]), "take more than the limit of 128 MiB");
    is_refused(workbook("", &[("xl/workbook.xml", &sheets(5000))]), "more sheets than the limit of 4096");
    is_refused(workbook("", &[("xl/workbook.xml", &sheets(100))]), "one and the same part");
    is_refused(workbook(&"<row>".repeat(1000), &[]), "deeper than the limit of 256");
}

#[test]
fn a_workbook_with_the_longest_cell_a_picture_and_an_add_ins_blob_is_read() {
    let row = format!(
        r#"<row><c t="inlineStr"><is><t>example.com</t></is></c></row><row><c t="inlineStr"><is><t>{}</t></is></c></row>"#,
        "語".repeat(32_767)
    );
    let blob = format!("<item>{}</item>", "A".repeat(3 * MIB));
    let told = told(workbook(
        &row,
        &[("customXml/item1.xml", &blob), ("xl/media/image1.bmp", &"\0".repeat(3 * MIB))],
    ));
    assert!(told[0] == "/* https://example.com" && told[1].contains("8192 bytes"), "{told:?}");
}

#[test]
fn a_row_of_very_many_cells_is_refused() {
    let commas = format!("{}\n", ",".repeat(20_000));
    is_refused(commas.repeat(3), "line 1: the row has more cells than the limit of 16,384");
    assert_eq!(
        told(format!("code,url\n{commas}a,example.com\n")),
        ["2 rejected: the row has more cells than the limit of 16,384", "/a https://example.com"]
    );
}

#[test]
fn quotes_that_chain_through_a_file_are_refused_and_stray_ones_cost_their_rows() {
    let chained = "a\",\"b\n".repeat(10_000);
    is_refused(&chained, "the limit of 8 passes");
    is_refused(format!("code,url\n{}{chained}", "a,example.com\n".repeat(60)), "the limit of 8 passes");

    let strays =
        format!("url,title\n{}", format!("example.com,\"Best\n{}", "example.com,ok\n".repeat(900)).repeat(5));
    assert_eq!(told(strays).iter().filter(|row| row.contains("a quote opens")).count(), 5);
}

#[test]
fn a_json_object_that_multiplies_its_names_costs_its_row() {
    let fields = |count| (0..count).map(|n| format!(r#""{n}":0"#)).collect::<Vec<_>>().join(",");
    for (name, count, limit) in
        [("k".repeat(100_000), 2, "limit of 256 bytes"), ("k".into(), 20_000, "limit of 16,384")]
    {
        let told = told(format!(
            r#"[{{"url":"example.com/a","{name}":{{{}}}}},{{"url":"example.com/b"}}]"#,
            fields(count)
        ));
        assert!(told[0].contains(limit) && told[1] == "/* https://example.com/b", "{told:?}");
    }
}

#[test]
fn a_row_with_very_many_short_links_is_refused() {
    let customs: Vec<_> = (0..101).map(|n| format!("go.example.com/c{n}")).collect();
    let told = told(format!("url,custom link\nexample.com,{}\n", customs.join(" ")));
    assert!(told.len() == 1 && told[0].contains("the limit is 100"), "{told:?}");
}

#[test]
fn a_survey_that_nobody_waits_for_stops() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(b"url\nexample.com\n").unwrap();
    let opened = LinkFile::open_while(file, Options::default(), &std::env::temp_dir(), &|| false);
    assert!(matches!(opened, Err(FileError::Stopped)));
}
