//! Steady visits to the round's links. The client is a bare socket, because a library would retry by itself, and a
//! referee has to know exactly what it sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use firn_testbed::BROWSER;
use firn_testbed::servers::loopback;

use super::ledger::Ledger;
use super::marks;

const VISITORS: u32 = 16;
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Visitors(Vec<JoinHandle<()>>, Arc<Ledger>);

impl Visitors {
    pub fn start(port: u16, rate: u32, ledger: &Arc<Ledger>) -> Self {
        let pace = Duration::from_secs(VISITORS.into()) / rate.max(1);
        let visitor = |number| {
            let ledger = ledger.clone();
            std::thread::spawn(move || {
                keep_visiting(port, pace, Instant::now() + pace * number / VISITORS, &ledger)
            })
        };
        Self((0..VISITORS).map(visitor).collect(), ledger.clone())
    }

    /// Closes the ledger, which ends the writers too.
    pub fn stop(self) {
        self.1.close();
        self.0.into_iter().for_each(|visitor| visitor.join().expect("a visitor does not panic"));
    }
}

fn keep_visiting(port: u16, pace: Duration, mut due: Instant, ledger: &Ledger) {
    let mut connection = None;
    for visit in (0..).take_while(|_| ledger.is_open()) {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        due = (due + pace).max(Instant::now() - Duration::from_millis(100));
        let round = ledger.round();
        let link = &round.links[visit % round.links.len()];
        let Some(mut open) = connection.take().or_else(|| connect(port).ok()) else {
            ledger.failed_visits.fetch_add(1, Relaxed);
            continue;
        };
        let mark = link.begin_visit();
        let reply = send(&mut open, &link.code, Some(mark)).and_then(|()| read_reply(&mut open));
        connection = reply.as_ref().is_ok_and(|reply| !reply.closes).then_some(open);
        match reply {
            Ok(Reply { status: 302, location, .. }) if location == link.url => {
                link.note_answer(mark);
                continue;
            }
            // The gateway's, for a replica that may have got the request, or Firn's own refusal.
            Ok(Reply { status: 502..=504, .. }) | Err(_) => {}
            // The body tells a gateway's own answer from Firn's.
            Ok(Reply { status, location, body, .. }) => {
                let body = String::from_utf8_lossy(&body);
                ledger.broke(format!("/{} answered {status} {location}{:.80}", link.code, body.trim()))
            }
        }
        ledger.failed_visits.fetch_add(1, Relaxed);
    }
}

pub struct Reply {
    pub status: u16,
    location: String,
    body: Vec<u8>,
    pub closes: bool,
}

pub fn connect(port: u16) -> io::Result<BufReader<TcpStream>> {
    let stream = TcpStream::connect_timeout(&loopback(port), PATIENCE)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(BufReader::new(stream))
}

pub fn ask(connection: &mut BufReader<TcpStream>, code: &str) -> io::Result<Reply> {
    send(connection, code, None).and_then(|()| read_reply(connection))
}

pub fn send(connection: &mut BufReader<TcpStream>, code: &str, mark: Option<usize>) -> io::Result<()> {
    let mark = mark.map(marks::header).unwrap_or_default();
    let request = format!("GET /{code} HTTP/1.1\r\nHost: localhost\r\nUser-Agent: {BROWSER}\r\n{mark}\r\n");
    connection.get_mut().write_all(request.as_bytes())
}

pub fn read_reply(connection: &mut BufReader<TcpStream>) -> io::Result<Reply> {
    let mut lines = connection.by_ref().lines();
    let mut next_line = || lines.next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()));
    let status =
        next_line()?.get(9..12).and_then(|status| status.parse().ok()).ok_or(io::ErrorKind::InvalidData)?;
    let (mut reply, mut length) =
        (Reply { status, location: String::new(), body: Vec::new(), closes: false }, 0);
    while let Some((name, value)) = next_line()?.split_once(": ") {
        match &*name.to_ascii_lowercase() {
            "location" => reply.location = value.into(),
            "connection" => reply.closes = value == "close",
            "content-length" => length = value.parse().map_err(io::Error::other)?,
            _ => {}
        }
    }
    connection.take(length).read_to_end(&mut reply.body)?;
    Ok(reply)
}
