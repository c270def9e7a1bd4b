//! The ways in which a request can arrive on a socket, and a connection can end.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::sleep;
use std::time::Duration;

use firn_testbed::{BROWSER, Backend, Signal, TestApp};
use serde_json::json;

const CLOSE: &str = "Connection: close\r\n";

/// With the link `docs`, cached.
async fn start(flags: &[&str]) -> TestApp {
    let app = TestApp::on(Backend::Sqlite).flags(flags).start().await;
    app.shorten(json!({ "url": "https://example.com/", "code": "docs" })).await;
    app.visit("docs").await.expect(302);
    app
}

fn visit(headers: &str) -> String {
    format!("GET /docs HTTP/1.1\r\nHost: localhost\r\nUser-Agent: {BROWSER}\r\n{headers}\r\n")
}

struct Visitor(BufReader<TcpStream>);

impl Visitor {
    fn of(app: &TestApp) -> Self {
        let socket = TcpStream::connect(app.base.trim_start_matches("http://")).unwrap();
        socket.set_nodelay(true).and(socket.set_read_timeout(Some(Duration::from_secs(20)))).unwrap();
        Self(BufReader::new(socket))
    }

    fn sends(&mut self, text: &str) -> &mut Self {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
        self
    }

    fn is_redirected(&mut self) -> &mut Self {
        let mut head = String::new();
        while self.0.read_line(&mut head).unwrap() > 2 {}
        assert!(head.starts_with("HTTP/1.1 302") && head.contains("https://example.com/\r\n"), "{head}");
        self
    }

    fn is_hung_up_on(&mut self) {
        assert_eq!(self.0.read(&mut [0]).unwrap(), 0);
    }
}

#[tokio::test]
async fn a_request_is_answered_and_counted_however_it_arrives() {
    let app = start(&["--workers", "3"]).await;
    let (plain, last) = (visit(""), visit(CLOSE));
    Visitor::of(&app).sends(&last).is_redirected().is_hung_up_on();
    Visitor::of(&app).sends(&plain).is_redirected().sends(&last).is_redirected().is_hung_up_on();
    Visitor::of(&app).sends(&[&*plain, &last].concat()).is_redirected().is_redirected().is_hung_up_on();
    Visitor::of(&app).sends(&visit(&format!("Cookie: {}\r\n", "a".repeat(20_000)))).is_redirected();

    let mut in_two_parts = Visitor::of(&app);
    in_two_parts.sends(&plain[..10]);
    let mut late = Visitor::of(&app);
    // The kernel holds a silent connection back for a second.
    sleep(Duration::from_secs(2));
    in_two_parts.sends(&plain[10..]).is_redirected();
    late.sends(&plain).is_redirected();

    let mut half_closed = Visitor::of(&app);
    half_closed.sends(&plain).0.get_ref().shutdown(Shutdown::Write).unwrap();
    half_closed.is_redirected().is_hung_up_on();
    app.await_clicks("code=docs", 10).await;
}

#[tokio::test]
async fn the_last_answer_is_not_lost_to_bytes_that_were_never_read() {
    let mut app = start(&[]).await;
    // Paused, so that all of it has arrived before the first read, which takes only a part.
    app.process.signal(Signal::STOP);
    let mut visitor = Visitor::of(&app);
    visitor.sends(&(visit(CLOSE) + &"\r\n".repeat(4000)));
    app.process.signal(Signal::CONT);
    visitor.is_redirected();
}

#[tokio::test]
async fn an_idle_connection_is_closed_after_the_keep_alive_and_at_a_stop() {
    for keep_alive in ["0s", "1s"] {
        let app = start(&["--keep-alive", keep_alive]).await;
        Visitor::of(&app).sends(&visit("")).is_redirected().is_hung_up_on();
    }
    let mut app = start(&["--workers", "2"]).await;
    let mut visitors = [(); 4].map(|()| Visitor::of(&app));
    for visitor in &mut visitors {
        // Well before the limit on draining, which would close it too.
        visitor.0.get_ref().set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        visitor.sends(&visit("")).is_redirected();
    }
    app.process.signal(Signal::TERM);
    visitors.iter_mut().for_each(Visitor::is_hung_up_on);
    assert!(app.process.await_exit().unwrap().success());
}
