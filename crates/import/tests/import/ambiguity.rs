//! What cannot be known is asked, and the option that the message names settles it.

use firn_import::{DateOrder, Delimiter, FileError, Options};

use crate::{drafts, drafts_with, fixture, read_with};

#[track_caller]
fn asks(bytes: impl AsRef<[u8]>, expected: &str, words: &[&str]) {
    let error = read_with(bytes, Options::default()).unwrap_err();
    assert!(matches!(error, FileError::Unclear { option, .. } if option == expected), "{error:?}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

fn columns(text: &str) -> Options {
    Options { columns: text.parse().unwrap(), ..Options::default() }
}

#[test]
fn any_date_of_a_file_settles_the_order_of_all() {
    let file = "url,date\nexample.com/a,01/02/2026\n";
    asks(file, "date_order", &["01/02/2026", "line 2", "--date-order"]);
    let first = |drafts: Vec<firn_import::Draft>| drafts[0].created_at.unwrap().to_string();
    let told = Options { date_order: Some(DateOrder::Dmy), ..Options::default() };
    assert_eq!(first(drafts_with(file, told)), "2026-02-01T00:00:00Z");
    assert_eq!(first(drafts(format!("{file}example.com/b,13/02/2026\n"))), "2026-02-01T00:00:00Z");
    assert_eq!(first(drafts(format!("{file}example.com/b,02/13/2026\n"))), "2026-01-02T00:00:00Z");
    let mixed = format!("{file}example.com/b,02/13/2026\nexample.com/c,13/02/2026\n");
    asks(mixed, "date_order", &["line 3", "line 4"]);
}

#[test]
fn the_newest_of_bitlys_rows_is_judged_in_the_order_that_the_file_shows() {
    let file = "Bitlink,Long URL,Created\nbit.ly/a,example.com/june,01/06/2026\nbit.ly/a,example.com/may,02/05/2026\n\
                bit.ly/b,example.com/b,13/01/2026\n";
    assert_eq!(drafts(file)[0].url.as_str(), "https://example.com/june");
}

#[test]
fn unknown_headings_are_mapped_by_name_or_number() {
    let file = "Kürzel;Ziel, lang\nmenü;https://example.com/a\n";
    asks(file, "columns", &["\"Ziel, lang\"", "--column url="]);
    for given in ["url=ziel, lang,code=Kürzel", "url=2,code=1"] {
        let links = drafts_with(file, columns(given));
        assert_eq!(links.len(), 1);
        assert_eq!(links[0].code.as_ref().unwrap().as_str(), "menü");
        assert_eq!(links[0].url.as_str(), "https://example.com/a");
    }
    let misspelt = read_with("url,slug\nexample.com,a\n", columns("code=slog")).unwrap_err();
    assert!(misspelt.to_string().contains("\"slog\""), "{misspelt}");
    assert_eq!(drafts_with("url,slug\nexample.com,a\n", columns("code="))[0].code, None);
    asks(r#"[{"ziel": "https://example.com"}]"#, "columns", &["\"ziel\""]);
    assert_eq!(drafts_with(r#"[{"ziel": "https://example.com"}]"#, columns("url=ziel")).len(), 1);
}

#[test]
fn two_columns_that_could_be_the_destination_are_asked_about() {
    asks("url,url\nexample.com/a,example.com/b\n", "columns", &["--column url=2"]);
    asks("https://bit.ly/a,https://example.com/a\n", "columns", &["no header"]);
}

#[test]
fn a_comma_that_may_be_a_urls_own_is_asked_about() {
    let file = "https://example.com/?at=48.1,11.5\n";
    asks(file, "delimiter", &["--delimiter none"]);
    let whole = Options { delimiter: Some(Delimiter::None), ..Options::default() };
    assert_eq!(drafts_with(file, whole)[0].url.as_str(), file.trim());
}

#[test]
fn another_encoding_can_be_named() {
    let file: Vec<u8> = "url,title\nexample.com,Меню\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    asks(&file, "encoding", &["--encoding utf-16le"]);
    let told = Options { encoding: Some("utf-16le".to_owned().try_into().unwrap()), ..Options::default() };
    assert_eq!(drafts_with(file, told)[0].title.as_deref(), Some("Меню"));
}

#[test]
fn a_workbooks_other_sheets_are_named_and_can_be_chosen() {
    let notes = read_with(fixture("sheet.xlsx"), Options::default()).unwrap().0.notes;
    assert_eq!(notes[0], "Only the sheet \"Links\" was read. Choose another with --sheet: \"Old\".");
    let old = drafts_with(fixture("sheet.xlsx"), Options { sheet: Some("old".into()), ..Options::default() });
    assert_eq!(old[0].code.as_ref().unwrap().as_str(), "2019");
}

#[test]
fn json_below_other_text_is_not_read_as_a_list() {
    let file = [b"// exported today\n", &fixture("bitly.json")[..]].concat();
    let error = read_with(file, Options::default()).unwrap_err();
    assert!(error.to_string().starts_with("JSON begins in line 2"), "{error}");
}

#[test]
fn a_column_that_may_hold_the_codes_is_not_passed_over_in_silence() {
    let notes = read_with("url,Kürzel\nexample.com,a\n", Options::default()).unwrap().0.notes;
    assert!(notes[0].contains("--column code="), "{notes:?}");
}
