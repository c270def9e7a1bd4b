//! A report says what the reading assumed.

use firn_import::Options;

use crate::{fixture, read_with, tell};

#[test]
fn a_date_is_shown_as_it_was_read() {
    let options =
        Options { timezone: "America/New_York".to_owned().try_into().unwrap(), ..Options::default() };
    let file = "url,created,expires\nexample.com/a,2/1/2026,\nexample.com/b,13/1/2026,2030-06-01\n";
    assert_eq!(
        read_with(file, options).unwrap().0.notes,
        [
            "Dates that name no zone were read in America/New_York: the date \"2/1/2026\" in line 2 is 2 January 2026, 00:00; \
          the expiry \"2030-06-01\" in line 3 is 1 June 2030, 00:00. --timezone changes that."
        ]
    );
}

#[test]
fn a_count_that_cannot_be_read_costs_the_count_and_not_the_link() {
    for value in ["#DIV/0!", "1.5", "-3", "1.2K", "99999999999999999999"] {
        let (description, entries) =
            read_with(format!("url\tclicks\nexample.com\t{value}\n"), Options::default()).unwrap();
        assert_eq!(tell(&entries[0]), "/* https://example.com");
        assert_eq!(
            description.notes,
            [format!("1 row comes with no click count, since \"{value}\" in line 2 is not a whole number.")]
        );
    }
}

#[test]
fn dubs_csv_is_known_to_lack_passwords_and_its_json_is_not() {
    let warns = |name| {
        read_with(fixture(name), Options::default()).unwrap().0.notes.concat().contains("no passwords")
    };
    assert_eq!(["dub.csv", "dub.json"].map(warns), [true, false]);
}
