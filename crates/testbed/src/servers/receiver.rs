//! An HTTP server for webhooks to call.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, RwLock, Weak};

use serde_json::Value;

pub struct Receiver {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

type Handler = Arc<dyn Fn(&Received) -> Reply + Send + Sync>;

struct Shared {
    handler: RwLock<Handler>,
    /// `None` if they are not kept.
    requests: Mutex<Option<Vec<Received>>>,
}

#[derive(Debug, Clone)]
pub struct Received {
    /// Their names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
    /// What it was answered.
    pub status: u16,
}

pub struct Reply {
    status: u16,
    headers: String,
    body: String,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, headers: String::new(), body: String::new() }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub fn body(self, body: &str) -> Self {
        Self { body: body.into(), ..self }
    }
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn event_id(&self) -> &str {
        &self.headers["webhook-id"]
    }
}

impl Receiver {
    /// It answers 200 until it is told otherwise.
    pub fn start() -> Self {
        Self::at(super::loopback(0))
    }

    pub fn at(address: SocketAddr) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let handler: Handler = Arc::new(|_| Reply::status(200));
        let shared = Arc::new(Shared { handler: handler.into(), requests: Some(Vec::new()).into() });
        let (address, alive) = (listener.local_addr().unwrap(), Arc::downgrade(&shared));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| alive.strong_count() > 0) {
                let alive = alive.clone();
                std::thread::spawn(move || serve(stream, &alive));
            }
        });
        Self { address, shared }
    }

    /// For a load that is too large to keep.
    pub fn forgetful(self) -> Self {
        *self.shared.requests.lock().unwrap() = None;
        self
    }

    pub fn url(&self) -> String {
        format!("http://{}/hook", self.address)
    }

    pub fn answer_with(&self, handler: impl Fn(&Received) -> Reply + Send + Sync + 'static) {
        *self.shared.handler.write().unwrap() = Arc::new(handler);
    }

    /// In the order of answering.
    pub fn requests(&self) -> Vec<Received> {
        self.shared.requests.lock().unwrap().clone().unwrap_or_default()
    }

    /// The bodies that were answered with a success, each event's once.
    pub fn events(&self) -> Vec<Value> {
        let (mut accepted, mut seen) = (self.requests(), std::collections::HashSet::new());
        accepted.retain(|request| request.status < 300 && seen.insert(request.event_id().to_owned()));
        accepted.iter().map(Received::json).collect()
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        // Wakes the listener once nothing else holds it alive, so that it ends.
        let handler: Handler = Arc::new(|_| Reply::status(503));
        self.shared = Arc::new(Shared { handler: handler.into(), requests: None.into() });
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(stream: TcpStream, shared: &Weak<Shared>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let fields = head.lines().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> =
            fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body =
            vec![0; headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
        stream.read_exact(&mut body)?;
        let Some(handler) = shared.upgrade().map(|shared| shared.handler.read().unwrap().clone()) else {
            return Ok(());
        };
        let request =
            Received { headers, body: String::from_utf8(body).map_err(io::Error::other)?, status: 0 };
        let Reply { status, headers, body } = handler(&request);
        if let Some(shared) = shared.upgrade() {
            shared
                .requests
                .lock()
                .unwrap()
                .iter_mut()
                .for_each(|all| all.push(Received { status, ..request.clone() }));
        }
        let reply = format!("HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
        stream.get_mut().write_all(reply.as_bytes())?;
    }
}
