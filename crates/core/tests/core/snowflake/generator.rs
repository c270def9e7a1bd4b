use firn_core::snowflake::{Generator, Layout, MintError, Node, TimeError, WorkerRow};
use firn_core::{Id, UnixMillis};
use proptest::prelude::*;

use super::LAYOUT;

fn reservation(node: u16, from: i64, until: i64) -> WorkerRow {
    WorkerRow {
        reserved_from: UnixMillis(from),
        reserved_until: UnixMillis(until),
        ..WorkerRow::unused(Node(node))
    }
}

fn reserved(layout: Layout, node: u16) -> Generator {
    let mut generator = Generator::new(layout);
    generator.reserve(&reservation(node, 0, i64::MAX));
    generator
}

/// The timestamp and the sequence of the next ID.
fn next(generator: &mut Generator, now: i64) -> Result<(i64, u16), MintError> {
    let parts = LAYOUT.decode(generator.mint(UnixMillis(now), 1)?.first);
    Ok((parts.timestamp.0, parts.sequence))
}

#[test]
fn a_known_moment_gives_a_known_id() {
    let mut generator = reserved(Layout::DEFAULT, Layout::DEFAULT.node(2, 17).unwrap().0);
    let now = "2026-10-15T09:30:00.123Z".parse().unwrap();
    assert_eq!(generator.mint(now, 5).unwrap().count, 5);
    assert_eq!(generator.mint(now, 1).unwrap().first, Id::from_bits(104_148_763_141_017_605));
    assert_eq!(generator.mint(now, 1).unwrap().first, Id::from_bits(104_148_763_141_017_606));
}

#[test]
fn a_small_step_back_is_waited_out_and_a_large_one_refused_and_neither_touches_the_sequence() {
    let mut generator = reserved(LAYOUT, 1);
    for sequence in 0..3 {
        assert_eq!(next(&mut generator, 5000), Ok((5000, sequence)));
    }
    assert_eq!(next(&mut generator, 4998), Err(MintError::WaitUntil(UnixMillis(5000))));
    assert_eq!(next(&mut generator, 4995), Err(MintError::WaitUntil(UnixMillis(5000))));
    assert_eq!(next(&mut generator, 4994), Err(MintError::ClockBehind { ms: 6 }));
    assert_eq!(next(&mut generator, 5000), Ok((5000, 3)));
}

#[test]
fn the_4097th_id_waits_for_the_next_millisecond() {
    let mut generator = reserved(LAYOUT, 1);
    for sequence in 0..4096 {
        assert_eq!(next(&mut generator, 5000), Ok((5000, sequence)));
    }
    assert_eq!(next(&mut generator, 5000), Err(MintError::WaitUntil(UnixMillis(5001))));
    assert_eq!(next(&mut generator, 5001), Ok((5001, 0)));
}

#[test]
fn nothing_is_minted_outside_the_reservation() {
    let mut generator = Generator::new(LAYOUT);
    assert_eq!(next(&mut generator, 150), Err(MintError::NotReserved));
    generator.reserve(&reservation(1, 100, 200));
    assert_eq!(next(&mut generator, 99), Err(MintError::WaitUntil(UnixMillis(100))));
    assert_eq!(next(&mut generator, 200), Err(MintError::NotReserved));
    assert_eq!((next(&mut generator, 100), next(&mut generator, 199)), (Ok((100, 0)), Ok((199, 0))));
}

#[test]
fn a_time_that_does_not_fit_is_refused() {
    let mut generator = reserved(Layout::DEFAULT, 0);
    assert!(matches!(next(&mut generator, 0), Err(MintError::Time(TimeError::BeforeEpoch { .. }))));
    assert!(matches!(
        next(&mut generator, Layout::DEFAULT.end().0),
        Err(MintError::Time(TimeError::UsedUp { .. }))
    ));
}

#[test]
fn a_closed_generator_stays_closed() {
    let mut generator = reserved(LAYOUT, 1);
    next(&mut generator, 70).unwrap();
    assert_eq!(generator.close(), UnixMillis(71));
    generator.reserve(&reservation(1, 0, 1000));
    assert_eq!(next(&mut generator, 80), Err(MintError::NotReserved));
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn ids_rise_and_carry_the_clock_whatever_the_clock_and_the_worker_number_do(
        steps in prop::collection::vec((prop_oneof![Just(0i64), -8..10i64], 1..6000usize, 0..3u16), 1..60),
    ) {
        let (mut generator, mut now, mut highest) = (Generator::new(LAYOUT), 1000, None);
        for (step, wanted, node) in steps {
            now += step;
            generator.reserve(&reservation(node, 0, i64::MAX));
            let Ok(run) = generator.mint(UnixMillis(now), wanted) else { continue };
            let last = Id::from_bits(run.first.get() + u64::from(run.count) - 1);
            prop_assert!(Some(run.first) > highest && usize::from(run.count) <= wanted);
            for parts in [run.first, last].map(|id| LAYOUT.decode(id)) {
                prop_assert_eq!((parts.timestamp.0, parts.worker), (now, node));
            }
            highest = Some(last);
        }
        prop_assert!(highest.is_some());
    }
}
