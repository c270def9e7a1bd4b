//! A fixed list of requests, with every answer checked. A debug build of an HTTP client would take minutes over them.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::ops::Range;

use anyhow::{Result, anyhow, ensure};

const ASKERS: usize = 32;

/// `exchange` gives each number's request, and a text that its answer must hold. Answers must have no body.
pub fn ask_all(
    server: SocketAddr,
    numbers: Range<usize>,
    exchange: impl Fn(usize) -> (String, String) + Sync,
) -> Result<()> {
    let ask = |first: usize| {
        let mut kept = None;
        for (request, expected) in numbers.clone().skip(first).step_by(ASKERS).map(&exchange) {
            let mut connection =
                kept.take().map_or_else(|| TcpStream::connect(server).map(BufReader::new), Ok)?;
            connection.get_mut().write_all(request.as_bytes())?;
            let mut answer = String::new();
            while connection.read_line(&mut answer)? > "\r\n".len() {}
            ensure!(answer.contains(&expected), "{request}got {answer}");
            kept = (!request.contains("Connection: close")).then_some(connection);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let askers: Vec<_> = (0..ASKERS).map(|first| scope.spawn(move || ask(first))).collect();
        askers.into_iter().try_for_each(|asker| asker.join().map_err(|_| anyhow!("an asker panicked"))?)
    })
}
