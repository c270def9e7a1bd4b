//! The shipped gateway configuration, in front of servers that say exactly what reached them.

use std::io::{Read, Write};

use firn_testbed::cluster::{Gateway, Upstreams};
use firn_testbed::servers::free_port;

use super::upstream::{EMPTY_ANSWER, Upstream, read_until, send, status};

#[test]
#[ignore = "needs nginx: run `cargo xtask test`"]
fn each_path_reaches_its_service_untouched() {
    let (port, [id_gen, redirect, analytics]) = (free_port(), [(); 3].map(|()| Upstream::start()));
    let upstreams = Upstreams {
        id_gen: vec![id_gen.port],
        redirect: vec![redirect.port],
        analytics: vec![analytics.port],
    };
    let _gateway = Gateway::start(port, &upstreams).unwrap();
    let routes = [
        ("/api/v1/stats?code=a%2Fb", &analytics),
        ("/api/v1/stats/top", &analytics),
        ("/api/v1/links/a%2Fb", &id_gen),
        ("/api/docs", &id_gen),
        ("/app", &id_gen),
        ("/app/links", &id_gen),
        ("/apple", &redirect),
        ("/api-keys", &redirect),
        ("/", &redirect),
        ("/docs//%eb%A9%94/./a+b%2520?x=%26+&&y", &redirect),
    ];
    for (path, upstream) in routes {
        let client =
            send(port, &format!("GET {path}"), "X-Forwarded-For: 203.0.113.9\r\nCF-IPCountry: AQ\r\n\r\n");
        let (head, mut stream) = upstream.next();
        assert!(head.starts_with(&format!("GET {path} HTTP/1.1\r\n")), "{head}");
        assert!(
            head.contains("Host: Go.Example.com:8443\r\n") && head.contains("X-Forwarded-For: 127.0.0.1\r\n"),
            "{head}"
        );
        assert!(
            !head.contains("203.0.113.9") && !head.contains("AQ"),
            "a visitor's own claim is passed on: {head}"
        );
        stream.get_mut().write_all(EMPTY_ANSWER).unwrap();
        assert_eq!(status(client), "200");
    }
}

#[test]
#[ignore = "needs nginx: run `cargo xtask test`"]
fn a_visit_that_reached_a_replica_is_never_sent_to_another() {
    for dead_replicas in [0, 1] {
        let (port, replica) = (free_port(), Upstream::start());
        let redirect = [vec![free_port(); dead_replicas], vec![replica.port; 3]].concat();
        let mut gateway = Gateway::start(port, &Upstreams { redirect, ..Upstreams::default() }).unwrap();
        let client = send(port, "GET /private-code", "\r\n");
        drop(replica.next());
        assert_eq!(status(client), "503");
        assert!(replica.requests.try_recv().is_err());

        gateway.process.await_line(r#""status":503"#).unwrap();
        // A replica's address has a port, and a visitor's would not.
        let log = gateway.process.output().replace("127.0.0.1:", "");
        assert!(!log.contains("127.0.0.1") && !log.contains("private-code"), "{log}");
    }
}

#[test]
#[ignore = "needs nginx: run `cargo xtask test`"]
fn a_visit_passes_dead_replicas_whole() {
    let (port, replica) = (free_port(), Upstream::start());
    let upstreams =
        Upstreams { redirect: vec![free_port(), free_port(), replica.port], ..Upstreams::default() };
    let _gateway = Gateway::start(port, &upstreams).unwrap();
    let client = send(port, "POST /a%2Fb//c?d=%26", "Content-Length: 10\r\n\r\npassword=\n");
    let (head, mut stream) = replica.next();
    assert!(head.starts_with("POST /a%2Fb//c?d=%26 HTTP/1.1\r\n"), "{head}");
    assert_eq!(read_until(&mut stream, "\n"), "password=\n");
    stream.get_mut().write_all(EMPTY_ANSWER).unwrap();
    assert_eq!(status(client), "200");
}

#[test]
#[ignore = "needs nginx: run `cargo xtask test`"]
fn with_no_replica_a_visit_gets_503() {
    let port = free_port();
    let _gateway = Gateway::start(port, &Upstreams::default()).unwrap();
    assert_eq!(status(send(port, "GET /docs", "\r\n")), "503");
}

#[test]
#[ignore = "needs nginx: run `cargo xtask test`"]
fn imports_and_exports_stream() {
    let (port, id_gen) = (free_port(), Upstream::start());
    let _gateway =
        Gateway::start(port, &Upstreams { id_gen: vec![id_gen.port], ..Upstreams::default() }).unwrap();
    let _importer = send(port, "POST /api/v1/import", "Content-Length: 99000000000\r\n\r\nfirst row\n");
    assert_eq!(read_until(&mut id_gen.next().1, "\n"), "first row\n");

    let mut exporter = send(port, "GET /api/v1/export", "\r\n");
    let (_, mut stream) = id_gen.next();
    stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99000000000\r\n\r\nfirst").unwrap();
    read_until(&mut exporter, "\r\n\r\n");
    let mut start = [0; 5];
    exporter.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"first");
}

#[test]
#[ignore = "needs nginx: run `cargo xtask test`"]
fn a_read_that_a_starting_replica_declines_goes_to_the_next() {
    let (port, replicas) = (free_port(), Upstream::start());
    let _gateway =
        Gateway::start(port, &Upstreams { id_gen: vec![replicas.port; 2], ..Upstreams::default() }).unwrap();
    let client = send(port, "GET /api/v1/links", "\r\n");
    let (head, mut starting) = replicas.next();
    assert!(head.contains("Firn-Decline: 1"), "{head}");
    starting.get_mut().write_all(b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n").unwrap();
    replicas.next().1.get_mut().write_all(EMPTY_ANSWER).unwrap();
    assert_eq!(status(client), "200");
}
