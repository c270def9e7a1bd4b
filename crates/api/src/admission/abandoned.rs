//! Ends work that nobody may have any more: its client has hung up, or its key was revoked.

use std::any::Any;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use actix_web::dev::Extensions;
use actix_web::http::StatusCode;
use actix_web::{HttpMessage, HttpRequest};
use rustix::net::{RecvFlags, recv};

use crate::Problem;
use crate::auth::Caller;

/// A client may close its sending side and still await the answer, and gets it if it comes sooner than this.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Tells whether a connection's client has hung up. actix lets a handler run on when it has, so the socket is asked.
#[derive(Clone)]
struct Probe(Rc<dyn Fn() -> bool>);

/// For `HttpServer::on_connect`. It keeps a copy of the connection's descriptor.
pub fn note_socket(connection: &dyn Any, data: &mut Extensions) {
    let stream = connection.downcast_ref::<tokio::net::TcpStream>();
    if let Some(copy) = stream.and_then(|stream| stream.as_fd().try_clone_to_owned().ok()) {
        note_connection(move || has_hung_up(&copy), data);
    }
}

/// [`note_socket`], for a server that can reach the socket itself.
pub fn note_connection(has_hung_up: impl Fn() -> bool + 'static, data: &mut Extensions) {
    data.insert(Probe(Rc::new(has_hung_up)));
}

pub fn has_hung_up(socket: impl AsFd) -> bool {
    matches!(recv(socket, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT), Ok((_, 0)))
}

/// It holds no part of the request, which actix must own alone while it routes.
pub(super) struct Watch {
    probe: Option<Probe>,
    caller: Option<Caller>,
}

impl Watch {
    pub fn over(request: &HttpRequest) -> Self {
        Self { probe: request.conn_data().cloned(), caller: request.extensions().get().cloned() }
    }

    pub async fn until_abandoned(&self) -> Problem {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if let Err(problem) = self.check_key() {
                return problem;
            }
            if self.probe.as_ref().is_some_and(|probe| probe.0()) {
                return Problem::new(
                    StatusCode::REQUEST_TIMEOUT,
                    "hung_up",
                    "the client closed the connection",
                );
            }
        }
    }

    pub fn check_key(&self) -> Result<(), Problem> {
        Ok(self.caller.as_ref().map_or(Ok(()), |caller| caller.0.confirm())?)
    }
}

/// Drops `work` if its client hangs up or its key is revoked. A read needs no such call, as all of them are watched.
pub async fn unless_abandoned<T>(
    request: &HttpRequest,
    work: impl Future<Output = Result<T, Problem>>,
) -> Result<T, Problem> {
    let watch = Watch::over(request);
    tokio::select! {
        biased;
        done = work => watch.check_key().and(done),
        problem = watch.until_abandoned() => Err(problem),
    }
}
