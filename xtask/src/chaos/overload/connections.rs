//! Clients that hold on to a connection and never get to the point.

use std::io::{BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Scene;
use crate::chaos::visitors::{ask, connect};

/// Of each sort. With the rest they stay below the usual limit of 1,024 open files.
const EACH: usize = 150;
/// The gateway waits 60 s for a head or for a visit's body, and Firn less.
const ENDED_WITHIN: Duration = Duration::from_secs(80);

pub fn dawdle(scene: &Scene<'_>) -> Result<String> {
    let (port, key) = (scene.world.port, &scene.world.api.key);
    let mut idle = (0..EACH).map(|_| connect(port)).collect::<Result<Vec<_>, _>>()?;
    for connection in &mut idle {
        ask(connection, "robots.txt")?;
    }
    let post =
        |key: &str| format!("POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n");
    // How each sort begins, and what it then sends every second.
    let sorts = [
        ("silent", String::new(), ""),
        ("slow head", "GET /slow HTTP/1.1\r\nHost: x\r\nX-Slow: ".into(), "z"),
        ("slow body", post(key) + "Content-Length: 1000\r\n\r\n", " "),
    ];
    let mut open = Vec::new();
    for (sort, beginning, drip) in &sorts {
        for _ in 0..EACH {
            let mut stream = connect(port)?.into_inner();
            stream.write_all(beginning.as_bytes())?;
            stream.set_nonblocking(true)?;
            open.push((*sort, stream, *drip));
        }
    }
    let flooded = endless_body(connect(port)?, &post(key))?;

    let began = Instant::now();
    while let Some((sort, ..)) = open.first() {
        ensure!(
            began.elapsed() < ENDED_WITHIN,
            "{} connections are still waited for, such as a {sort} one",
            open.len()
        );
        std::thread::sleep(Duration::from_secs(1));
        open.retain_mut(|(_, stream, drip)| stream.write_all(drip.as_bytes()).is_ok() && is_waiting(stream));
    }
    Ok(format!(
        "{} dawdlers were refused within {:.0} s, and an endless body after {} MiB were sent",
        sorts.len() * EACH,
        began.elapsed().as_secs_f64(),
        flooded >> 20
    ))
}

/// Neither answered nor closed.
fn is_waiting(stream: &mut TcpStream) -> bool {
    stream.read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

/// Sends as fast as it can until it is refused, and answers with how many bytes that took.
fn endless_body(connection: BufReader<TcpStream>, head: &str) -> Result<usize> {
    let (mut stream, mut sent) = (connection.into_inner(), 0);
    write!(stream, "{head}Transfer-Encoding: chunked\r\n\r\n")?;
    let chunk = format!("10000\r\n{}\r\n", " ".repeat(0x10000));
    stream.set_read_timeout(Some(Duration::from_millis(1)))?;
    stream.set_write_timeout(Some(Duration::from_secs(10)))?;
    while stream.write_all(chunk.as_bytes()).is_ok() && is_waiting(&mut stream) {
        sent += chunk.len();
        ensure!(sent < 256 << 20, "an endless body is still being read after {sent} bytes");
    }
    Ok(sent)
}
