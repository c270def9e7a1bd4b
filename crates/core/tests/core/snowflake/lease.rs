use std::ops::Range;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::snowflake::{Generator, Holder, Lease, MintError, Node, Obstacle, Terms, WorkerRow};

use super::LAYOUT;

fn terms(token: u64, workers: Range<u16>) -> Terms {
    let holder = Holder { token, name: format!("process {token}") };
    Terms { layout: LAYOUT, region: 0, workers, holder, length: Duration::from_millis(100), is_alone: false }
}

fn propose(terms: Terms, rows: &[WorkerRow], now: i64) -> Result<WorkerRow, Obstacle> {
    Lease::new(terms).propose(rows, UnixMillis(now), 0)
}

fn span(row: &WorkerRow) -> (i64, i64) {
    (row.reserved_from.0, row.reserved_until.0)
}

#[test]
fn a_number_in_use_is_refused_with_its_holder_until_the_lease_ends() {
    let rows = [propose(terms(1, 1..2), &[], 1000).unwrap()];
    let held = Obstacle::Held { region: 0, worker: 1, holder: "process 1".into() };
    assert_eq!(propose(terms(2, 1..2), &rows, 1099), Err(held));
    assert_eq!(span(&propose(terms(2, 1..2), &rows, 1100).unwrap()), (1100, 1200));
}

#[test]
fn it_is_said_when_all_numbers_are_taken() {
    let first = propose(terms(1, 0..2), &[], 1000).unwrap();
    let second = propose(terms(2, 0..2), std::slice::from_ref(&first), 1000).unwrap();
    assert_eq!(
        propose(terms(3, 0..2), &[first, second], 1000),
        Err(Obstacle::AllTaken { region: 0, count: 2 })
    );
}

#[test]
fn a_number_that_a_wild_clock_reserved_is_set_aside() {
    let until = UnixMillis(9_000_000);
    let rows = [WorkerRow::unused(Node(0)).vacated(until)];
    assert_eq!(propose(terms(1, 0..128), &rows, 1000).unwrap().node, Node(1));
    assert_eq!(propose(terms(1, 0..1), &rows, 1000), Err(Obstacle::SetAside { region: 0, worker: 0, until }));
}

#[test]
fn a_process_that_is_alone_still_honours_the_reservation_of_a_dead_one() {
    let rows = [propose(terms(1, 0..1), &[], 1000).unwrap()];
    let refusal = propose(Terms { is_alone: true, ..terms(2, 0..1) }, &rows, 1050);
    assert_eq!(refusal, Err(Obstacle::SetAside { region: 0, worker: 0, until: UnixMillis(1100) }));
}

#[test]
fn a_write_that_timed_out_but_was_applied_is_carried_on() {
    let mut lease = Lease::new(terms(1, 0..128));
    let claim = lease.propose(&[], UnixMillis(1000), 7).unwrap();
    assert!(lease.needs_rows());
    let renewal = lease.propose(std::slice::from_ref(&claim), UnixMillis(1030), 0).unwrap();
    assert_eq!((renewal.node, renewal.revision, span(&renewal)), (claim.node, 2, (0, 1130)));
}

#[test]
fn a_clock_that_steps_back_does_not_shorten_the_reservation() {
    let rows = [propose(terms(1, 0..1), &[], 1000).unwrap()];
    assert_eq!(propose(terms(1, 0..1), &rows, 500).unwrap().reserved_until, UnixMillis(1100));
}

#[test]
fn a_release_hands_back_the_time_after_the_last_id() {
    let (mut lease, mut generator) = (Lease::new(terms(1, 0..1)), Generator::new(LAYOUT));
    let claim = lease.propose(&[], UnixMillis(1000), 0).unwrap();
    lease.won(claim, &mut generator);
    generator.mint(UnixMillis(1010), 1).unwrap();
    let rows = [lease.release(&[], &mut generator).unwrap()];
    assert_eq!(generator.mint(UnixMillis(1011), 1), Err(MintError::NotReserved));
    assert!(matches!(propose(terms(2, 0..1), &rows, 1010), Err(Obstacle::SetAside { .. })));
    assert_eq!(span(&propose(terms(2, 0..1), &rows, 1011).unwrap()), (1011, 1111));
}

#[test]
fn a_row_of_the_first_version_stays_readable() {
    let stored = r#"{"node":1,"revision":1,"holder":{"token":1,"name":"process 1"},
        "lease_expires_at":"1970-01-01T00:00:01.100Z","reserved_from":"1970-01-01T00:00:00Z",
        "reserved_until":"1970-01-01T00:00:01.100Z"}"#;
    assert_eq!(
        serde_json::from_str::<WorkerRow>(stored).unwrap(),
        propose(terms(1, 1..2), &[], 1000).unwrap()
    );
}
