//! The same table, as other programs and people save it.

use crate::{drafts, fixture, told};

fn clean(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

fn parted_by(delimiter: u8, quotes: csv::QuoteStyle, text: &str) -> String {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter).quote_style(quotes).from_writer(Vec::new());
    reader.records().for_each(|record| writer.write_record(&record.unwrap()).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for name in [
        "bitly.csv",
        "yourls-headerless.csv",
        "sheet.csv",
        "list.txt",
        "bitly.json",
        "firn.jsonl",
        "_redirects",
        "nginx.conf",
        "yourls.sql",
        "golink.jsonl",
        "dub.json",
    ] {
        let text = clean(name);
        let marked = format!("\u{feff}{text}");
        let variants: [Vec<u8>; 7] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            encoding_rs::WINDOWS_1252.encode(&text).0.into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.trim_end().into(),
        ];
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(told(variant), told(&text), "variant {number} of {name}");
        }
    }
}

#[test]
fn delimiters_titles_and_empty_rows_change_nothing() {
    use csv::QuoteStyle::{Always, Necessary};
    for name in ["bitly.csv", "yourls.csv", "shlink.csv", "dub.csv", "sheet.csv"] {
        let text = clean(name);
        let (header, rows) = text.split_once('\n').unwrap();
        let variants = [
            parted_by(b';', Necessary, &text),
            parted_by(b'\t', Necessary, &text),
            parted_by(b'|', Necessary, &text),
            parted_by(b',', Always, &text).replace("\",\"", "\", \""),
            format!("sep=;\n{}", parted_by(b';', Always, &text)),
            format!("{}\n{rows}", header.to_uppercase()),
            format!("Links\nFrom,https://example.com/report\n,,,\n\n{text}"),
            text.replace('\n', "\n\n,,,\n"),
            text.replace('\n', ",,\n"),
            format!("{text}{header}\n"),
            text.lines().map(|line| format!(",{line}\n")).collect(),
        ];
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(drafts(variant), drafts(&text), "variant {number} of {name}");
        }
    }
}

#[test]
fn a_short_row_lacks_only_its_last_cells() {
    assert_eq!(told("url,code,title,clicks\nexample.com/a,a\n"), ["/a https://example.com/a"]);
}

#[test]
fn a_comma_in_the_only_column_is_part_of_the_url() {
    let links =
        ["/* https://example.com/Washington,_D.C.", "/* https://example.com/b", "/* https://example.com/c"];
    let list = "https://example.com/Washington,_D.C.\nhttps://example.com/b\nhttps://example.com/c\n";
    assert_eq!(told(list), links);
    assert_eq!(told(format!("URL\n{list}")), links);
    assert_eq!(told("https://example.com/b;;\nhttps://example.com/c;;\n"), links[1..]);
}

#[test]
fn the_short_link_mends_a_code_that_a_spreadsheet_took_for_a_number() {
    let saved = clean("shlink.csv").replace(",0451,", ",451,");
    assert_eq!(drafts(saved), drafts(clean("shlink.csv")));
    assert_eq!(told("url,code\nexample.com,\"=\"\"007\"\"\"\n"), ["/007 https://example.com"]);
}

#[test]
fn quotes_inside_a_title_are_text() {
    assert_eq!(
        told("title\turl\n\"Best\" deals on 24\" screens\texample.com/a\n"),
        ["/* https://example.com/a «\"Best\" deals on 24\" screens»"]
    );
}

#[test]
fn a_heading_is_known_whatever_stands_beside_it() {
    let links = ["/* https://example.com/a"];
    assert_eq!(told("url,,\nhttps://example.com/a,,\n"), links);
    assert_eq!(told("URL (long);Owner\nhttps://example.com/a;Sales\n"), links);
    assert_eq!(
        told("[URL],Clicks（all time）\nhttps://example.com/a,3\n"),
        ["/* https://example.com/a 3 clicks"]
    );
}

#[test]
fn a_placeholder_is_no_custom_link() {
    let file = "Bitlink,Custom Bitlink,Long URL\nbit.ly/a,N/A,https://example.com/a\n";
    assert_eq!(told(file), ["bit.ly/a https://example.com/a"]);
}
