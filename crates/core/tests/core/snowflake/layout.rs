use firn_core::snowflake::{Layout, Node, Parts, TimeError, parse_base62_id, parse_id};
use firn_core::{Id, UnixMillis};

fn time(text: &str) -> UnixMillis {
    text.parse().unwrap()
}

#[test]
fn a_known_id_has_known_parts() {
    let id = Id::from_bits(104_148_763_141_017_605);
    let (base62, timestamp) = ("7H09ny65zD".into(), time("2026-10-15T09:30:00.123Z"));
    assert_eq!(
        Layout::DEFAULT.decode(id),
        Parts { id, base62, timestamp, region: 2, worker: 17, sequence: 5 }
    );
}

#[test]
fn another_epoch_and_the_classic_split_read_another_services_id() {
    let parts = Layout::new(UnixMillis(1_420_070_400_000), 0).decode(Id::from_bits(175_928_847_299_117_063));
    assert_eq!(parts.timestamp, time("2016-04-30T11:18:25.796Z"));
    assert_eq!((parts.region, parts.worker, parts.sequence), (0, 32, 7));
}

#[test]
fn every_split_has_room_for_exactly_1024_workers() {
    for bits in 0..=10 {
        let layout = Layout::new(UnixMillis(0), bits);
        let (regions, workers) = (layout.regions(), layout.workers());
        assert_eq!(layout.node(regions - 1, workers - 1), Some(Node(1023)));
        assert_eq!((layout.node(regions, 0), layout.node(0, workers)), (None, None));
    }
}

#[test]
fn the_default_layout_runs_from_2026_to_2095() {
    let (epoch, end) = (time("2026-01-01T00:00:00Z"), time("2095-09-07T15:47:35.552Z"));
    let (before, last) = (UnixMillis(epoch.0 - 1), UnixMillis(end.0 - 1));
    assert_eq!(Layout::DEFAULT.elapsed(before), Err(TimeError::BeforeEpoch { now: before, epoch }));
    assert_eq!(Layout::DEFAULT.elapsed(epoch), Ok(0));
    assert_eq!(Layout::DEFAULT.elapsed(last), Ok((1 << 41) - 1));
    assert_eq!(Layout::DEFAULT.elapsed(end), Err(TimeError::UsedUp { now: end, end }));
    assert_eq!(Layout::DEFAULT.decode(Id::from_signed(i64::MAX)).timestamp, last);
}

#[test]
fn an_id_is_read_in_decimal_or_in_base62() {
    assert_eq!(parse_id("7H09ny65zD"), parse_id("104148763141017605"));
    assert_eq!((parse_id("10"), parse_base62_id("10")), (Ok(Id::from_bits(10)), Ok(Id::from_bits(62))));
    assert_eq!(parse_id("aZl8N0y58M7"), Ok(Id::from_signed(i64::MAX)));
    for bad in ["", "-1", "+1", "1.5", "9223372036854775808", "aZl8N0y58M8"] {
        assert!(parse_id(bad).is_err(), "{bad:?}");
    }
}

#[test]
fn neighbouring_ids_stay_distinct_in_json_because_they_are_strings() {
    let ids = [700_000_000_000_000_001, 700_000_000_000_000_002].map(Id::from_bits);
    assert_eq!(serde_json::to_string(&ids).unwrap(), r#"["700000000000000001","700000000000000002"]"#);
}
