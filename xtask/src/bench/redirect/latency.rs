//! Latency at a fixed rate. A request is timed from when it was due, so a server that stalls cannot hide the requests
//! that it held up.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::workload::{CODE_BYTES, Workload};
use super::wrk::CONNECTIONS;

const OVERDUE: Duration = Duration::from_secs(30);

/// Sorted.
pub struct Latencies(Vec<Duration>);

impl Latencies {
    pub fn at(&self, percentile: f64) -> Duration {
        self.0[((self.0.len() - 1) as f64 * percentile / 100.0) as usize]
    }
}

/// It polls without sleeping, since no timer is fine enough, and so needs a core to itself.
pub fn measure(server: SocketAddr, workload: &Workload, rate: f64, run_for: Duration) -> Result<Latencies> {
    let mut idle = VecDeque::new();
    for _ in 0..CONNECTIONS {
        let connection = TcpStream::connect(server)?;
        connection.set_nodelay(true).and(connection.set_nonblocking(true))?;
        idle.push_back(connection);
    }
    let total = (rate * run_for.as_secs_f64()) as usize;
    let (mut busy, mut latencies) = (VecDeque::new(), Vec::with_capacity(total));
    let (began, mut sent, mut answer) = (Instant::now(), 0, [0; 2048]);
    while latencies.len() < total {
        ensure!(began.elapsed() < run_for + OVERDUE, "the server cannot keep up with {rate:.0} a second");
        let due = began + Duration::from_secs_f64(sent as f64 / rate);
        if sent < total
            && due <= Instant::now()
            && let Some(mut connection) = idle.pop_front()
        {
            let code = &workload.codes[sent * CODE_BYTES % workload.codes.len()..][..CODE_BYTES];
            let visitor = &workload.visitors[sent % workload.visitors.len()];
            connection.write_all(["GET /", code, visitor].concat().as_bytes())?;
            busy.push_back((connection, due));
            sent += 1;
        }
        let Some((mut connection, due)) = busy.pop_front() else { continue };
        // Both servers write an answer in one piece.
        match connection.read(&mut answer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => busy.push_back((connection, due)),
            read => {
                let answer = &answer[..read?];
                ensure!(answer.starts_with(b"HTTP/1.1 302"), "got {}", String::from_utf8_lossy(answer));
                latencies.push(due.elapsed());
                idle.push_back(connection);
            }
        }
    }
    latencies.sort();
    Ok(Latencies(latencies))
}
