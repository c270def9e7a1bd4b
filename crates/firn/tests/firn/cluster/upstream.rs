//! A server behind a proxy that says exactly what reached it, and a client that sends exactly what it is given.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use firn_testbed::servers::loopback;

const PATIENCE: Duration = Duration::from_secs(60);
pub const EMPTY_ANSWER: &[u8] = b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// Hands the test each connection, once the head of its request is read.
pub struct Upstream {
    pub port: u16,
    pub requests: Receiver<(String, BufReader<TcpStream>)>,
}

impl Upstream {
    pub fn start() -> Self {
        let listener = TcpListener::bind(loopback(0)).unwrap();
        let (port, (sender, requests)) = (listener.local_addr().unwrap().port(), sync_channel(16));
        std::thread::spawn(move || {
            listener.incoming().try_for_each(|stream| {
                let mut stream = patient(stream.unwrap());
                sender.send((read_until(&mut stream, "\r\n\r\n"), stream))
            })
        });
        Self { port, requests }
    }

    pub fn next(&self) -> (String, BufReader<TcpStream>) {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }
}

fn patient(stream: TcpStream) -> BufReader<TcpStream> {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    BufReader::new(stream)
}

pub fn read_until(stream: &mut impl BufRead, end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        assert!(stream.read_line(&mut text).unwrap() > 0, "the connection ended after {text:?}");
    }
    text
}

pub fn send(port: u16, line: &str, rest: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(loopback(port)).unwrap();
    write!(stream, "{line} HTTP/1.1\r\nHost: Go.Example.com:8443\r\n{rest}").unwrap();
    patient(stream)
}

pub fn status(mut client: BufReader<TcpStream>) -> String {
    read_until(&mut client, "\r\n")[9..12].into()
}
