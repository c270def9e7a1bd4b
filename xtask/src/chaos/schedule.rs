//! The kinds of fault, and the order in which they come.

use std::fmt;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::world::Topology;
use super::{disk, member};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Blow {
    Kill,
    Terminate,
    Pause,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Server {
    Store,
    Broker,
}

/// Something that lasts for some seconds, and is then put right.
#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Hit(Server, Blow),
    CutOff(Server),
    Stalled(Server),
    RepliesDropped(Server),
    MemoryAlarm,
    ClocksAhead,
    ClocksBehind,
    ClocksDaysAhead,
    JournalDiskFull,
    SqliteDiskFull,
    TornSegment,
    CorruptSegment,
    RollingRestart,
}

/// A blow to a program lands in the middle of the trouble, which is when it holds something that it could lose.
#[derive(Clone, Copy)]
pub struct Round {
    pub trouble: Option<Trouble>,
    pub blow: Option<(Blow, &'static str)>,
}

const BLOWS: [Blow; 3] = [Blow::Kill, Blow::Terminate, Blow::Pause];

/// Every kind of fault, once at least.
pub fn deck(topology: Topology) -> Vec<Round> {
    use Trouble::*;
    let alone = |trouble| Round { trouble: Some(trouble), blow: None };
    let mut deck = [JournalDiskFull, TornSegment, CorruptSegment, ClocksDaysAhead].map(alone).to_vec();
    let mut troubles = vec![ClocksAhead, ClocksBehind];
    if topology == Topology::Embedded {
        troubles.push(SqliteDiskFull);
        deck.extend(BLOWS.map(|blow| Round { trouble: None, blow: Some((blow, "firn")) }));
    } else {
        deck.extend([alone(RollingRestart), ANALYTICS_DIES_HOLDING_BATCHES, REDIRECT_DIES_HOLDING_SEGMENTS]);
        troubles.push(MemoryAlarm);
        for server in [Server::Store, Server::Broker] {
            troubles.extend(BLOWS.map(|blow| Hit(server, blow)));
            troubles.extend([Stalled(server), RepliesDropped(server)]);
        }
    }
    let blows = topology.programs().iter().flat_map(|&(name, _)| BLOWS.map(|blow| (blow, name))).cycle();
    deck.extend(
        troubles
            .into_iter()
            .zip(blows)
            .map(|(trouble, blow)| Round { trouble: Some(trouble), blow: Some(blow) }),
    );
    deck
}

pub const ANALYTICS_DIES_HOLDING_BATCHES: Round =
    Round { trouble: Some(Trouble::CutOff(Server::Store)), blow: Some((Blow::Kill, "firn-analytics")) };
pub const REDIRECT_DIES_HOLDING_SEGMENTS: Round =
    Round { trouble: Some(Trouble::CutOff(Server::Broker)), blow: Some((Blow::Kill, "firn-redirect")) };
/// Redirect is never told that a batch has arrived, so it sends that batch again.
pub const CONFIRMATIONS_ARE_LOST: Round =
    Round { trouble: Some(Trouble::RepliesDropped(Server::Broker)), blow: None };

/// Says why, for each kind that this machine cannot inject.
pub fn leave_out_impossible(deck: &mut Vec<Round>) -> Vec<&'static str> {
    use Trouble::*;
    let lacks = [
        (
            !disk::can_mount(),
            &[JournalDiskFull, SqliteDiskFull][..],
            "a full disk, which needs root for a file system of its own",
        ),
        (
            member::faketime().is_none(),
            &[ClocksAhead, ClocksBehind, ClocksDaysAhead],
            "clock steps, which need libfaketime",
        ),
    ];
    let lacks = lacks.into_iter().filter(|(is_lacking, ..)| *is_lacking);
    let leave_out = |(_, kinds, reason): (bool, &[Trouble], &'static str)| {
        for round in deck.iter_mut() {
            round.trouble.take_if(|trouble| kinds.contains(trouble));
        }
        deck.retain(|round| round.trouble.is_some() || round.blow.is_some());
        reason
    };
    lacks.map(leave_out).collect()
}

/// The deck, shuffled again and again. After the first pass, blows and troubles are paired afresh too.
pub fn endless(deck: &[Round], seed: u64) -> impl Iterator<Item = Round> {
    let (mut deck, mut random) = (deck.to_vec(), StdRng::seed_from_u64(seed));
    std::iter::repeat_with(move || {
        deck.shuffle(&mut random);
        let pass = deck.clone();
        let mut blows: Vec<_> = deck.iter().filter_map(|round| round.blow).collect();
        blows.shuffle(&mut random);
        deck.iter_mut().filter(|round| round.blow.is_some()).for_each(|round| round.blow = blows.pop());
        pass
    })
    .flatten()
}

impl Round {
    pub fn faults(self) -> impl Iterator<Item = String> {
        let blow = self.blow.map(|(blow, program)| format!("{program}: {blow}"));
        self.trouble.map(|trouble| trouble.to_string()).into_iter().chain(blow)
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.faults().collect::<Vec<_>>().join(" + "))
    }
}

impl fmt::Display for Blow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kill => "kill -9",
            Self::Terminate => "SIGTERM",
            Self::Pause => "SIGSTOP",
        })
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |server: &Server| if *server == Server::Store { "store" } else { "broker" };
        match self {
            Self::Hit(server, blow) => write!(f, "{}: {blow}", name(server)),
            Self::CutOff(server) => write!(f, "{}: cut off", name(server)),
            Self::Stalled(server) => write!(f, "{}: network stalled", name(server)),
            Self::RepliesDropped(server) => write!(f, "{}: replies dropped", name(server)),
            Self::MemoryAlarm => f.write_str("broker: memory alarm"),
            Self::ClocksAhead => f.write_str("clocks: stepped ahead, then back"),
            Self::ClocksBehind => f.write_str("clocks: stepped back, then ahead"),
            Self::ClocksDaysAhead => f.write_str("clocks: a start with one past the retention"),
            Self::JournalDiskFull => f.write_str("disk: full under the journal"),
            Self::SqliteDiskFull => f.write_str("disk: full under SQLite"),
            Self::TornSegment => f.write_str("disk: a torn segment"),
            Self::CorruptSegment => f.write_str("disk: a corrupt segment"),
            Self::RollingRestart => f.write_str("firn-redirect: rolling restart"),
        }
    }
}
