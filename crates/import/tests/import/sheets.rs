//! Sheets that go back to their owners with a short URL on each row.

use std::io::Write;

use firn_import::sheet::{Sheet, UrlColumn};
use firn_import::{FileError, Options};

/// Each row's short URL is its destination in angle brackets.
fn returned(bytes: impl AsRef<[u8]>, column: UrlColumn) -> Result<String, FileError> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let sheet = Sheet::read(file, &Options::default(), &column, &std::env::temp_dir())?;
    let outcomes = sheet.open_rows().map(|row| row.url.clone().map(|url| format!("<{url}>"))).collect();
    Ok(String::from_utf8(sheet.write(outcomes).unwrap()).unwrap().replace("\r\n", "\n"))
}

#[test]
fn a_sheet_comes_back_as_it_was_saved() {
    for (file, expected) in [
        (
            &b"Name,Survey\n\"Doe, J\",https://a.example/\n"[..],
            "Name,Survey,short_url\n\"Doe, J\",https://a.example/,<https://a.example/>\n",
        ),
        (
            b"sep=;\nName;Link;Sum\nZo\xeb;a.example;1,5\n",
            "\u{feff}Name;Link;Sum;short_url\nZoë;a.example;1,5;<a.example>\n",
        ),
        (
            b"Spring 2026\n\nurl\tphone\tcity\na.example\t+44 1\n",
            "Spring 2026\nurl\tphone\tcity\tshort_url\na.example\t+44 1\t\t<a.example>\n",
        ),
        (
            b"url\nhttps://a.example/?at=1,2\n",
            "url,short_url\n\"https://a.example/?at=1,2\",\"<https://a.example/?at=1,2>\"\n",
        ),
        (b"a@b.example,https://a.example/\n", "a@b.example,https://a.example/,<https://a.example/>\n"),
        (
            b"Short URL,url\nhttps://s.example/1,a.example\n,b.example\n",
            "Short URL,url\nhttps://s.example/1,a.example\n<b.example>,b.example\n",
        ),
    ] {
        assert_eq!(returned(file, UrlColumn::Any).unwrap(), expected);
    }
    assert_eq!(
        returned("phone\n+447700900001\n", UrlColumn::None).unwrap(),
        "phone,short_url\n+447700900001,<>\n"
    );
    assert!(returned(super::fixture("sheet.xlsx"), UrlColumn::Any).unwrap().contains(",<http"));
}

#[test]
fn what_is_unclear_is_asked_and_not_guessed() {
    let two = "photo,offer\nhttps://a.example/1,https://b.example/2\n";
    assert!(returned(two, UrlColumn::Any).unwrap_err().to_string().contains("several columns"));
    assert!(returned(two, UrlColumn::Named("Offer".into())).unwrap().contains("<https://b.example/2>"));
    assert!(
        returned("https://a.example/?at=1,2\n", UrlColumn::Any)
            .unwrap_err()
            .to_string()
            .contains("--delimiter")
    );
    let cut = returned("name,url\nA,a.example\nB,b.example/?at=1,2\n", UrlColumn::Any).unwrap();
    assert!(cut.contains("B,b.example/?at=1,2,,the row has more cells"), "{cut}");
}
