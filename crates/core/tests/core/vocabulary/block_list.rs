use firn_core::block_list::{hosts_on, part_of};

fn read(line: &str) -> Option<String> {
    hosts_on(line).map(|hosts| hosts.iter().map(|host| host.as_str()).collect::<Vec<_>>().join(" "))
}

#[test]
fn a_line_blocks_only_the_whole_hosts_that_it_names() {
    for line in [
        " Bad.Example. ",
        "bad.example # since May",
        "0.0.0.0\tbad.example",
        "::1 bad.example",
        "||bad.example^",
        "*.bad.example",
        "https://bad.example/",
        "\"bad.example\";phishing;2026",
        "bad.example,sells fake shoes",
    ] {
        assert_eq!(read(line).as_deref(), Some("bad.example"), "{line}");
    }
    assert_eq!(read("127.0.0.1 a.example b.example").unwrap(), "a.example b.example");
    assert_eq!(read("203.0.113.9").unwrap(), "203.0.113.9");
    for line in [
        "",
        "# bad.example",
        "! Title: a list",
        "[Adblock Plus 2.0]",
        "127.0.0.1 localhost",
        "0.0.0.0 0.0.0.0",
    ] {
        assert_eq!(read(line).as_deref(), Some(""), "{line}");
    }
    for line in [
        "com",
        "domain,reason",
        "https://drive.example/one-bad-file",
        "@@||fine.example^",
        "||fine.example^$third-party",
        "fine.example,other.example##.banner",
    ] {
        assert_eq!(read(line), None, "{line}");
    }
}

#[test]
fn a_host_stays_in_the_part_that_it_was_stored_in() {
    assert_eq!(["bad.example", "worse.example"].map(part_of), [37, 12]);
}
