//! A visitor's socket, which joins the event loop only when it first has to wait. Many connections never do: the request
//! is there when they are accepted, and they close with the answer.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::Shutdown;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};

use actix_http::Request;
use actix_web::dev::Extensions;
use firn_api::admission;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Room for most requests. A larger one is read on in the next turn.
const FIRST_READ_BYTES: usize = 2048;

pub(super) struct Socket(Rc<Shared>);

/// Requests reach it through their connection's data.
struct Shared {
    state: RefCell<State>,
    is_last_answer: Cell<bool>,
}

enum State {
    Unread(mio::net::TcpStream),
    /// What had arrived has been read, and the server is asking for more before it answers.
    JustRead(mio::net::TcpStream),
    Unregistered(mio::net::TcpStream),
    Registered(TcpStream),
    Closed,
}

impl Socket {
    pub fn new(accepted: mio::net::TcpStream) -> Self {
        Self(Rc::new(Shared {
            state: RefCell::new(State::Unread(accepted)),
            is_last_answer: Cell::new(false),
        }))
    }

    pub fn note(&self, data: &mut Extensions) {
        let shared = Rc::downgrade(&self.0);
        data.insert(shared.clone());
        let has_hung_up = move || {
            shared.upgrade().is_none_or(|shared| match &*shared.state.borrow() {
                State::Unread(new) | State::JustRead(new) | State::Unregistered(new) => {
                    admission::has_hung_up(new)
                }
                State::Registered(stream) => admission::has_hung_up(stream),
                State::Closed => true,
            })
        };
        admission::note_connection(has_hung_up, data);
    }

    /// Says that the connection closes as soon as this request's answer is written, so both can go in one packet.
    pub fn closes_after(request: &Request) {
        if let Some(shared) = request.conn_data::<Weak<Shared>>().and_then(Weak::upgrade) {
            shared.is_last_answer.set(true);
        }
    }
}

impl State {
    fn unregistered(&mut self) -> Option<&mut mio::net::TcpStream> {
        match self {
            Self::Unread(new) | Self::JustRead(new) | Self::Unregistered(new) => Some(new),
            Self::Registered(_) | Self::Closed => None,
        }
    }

    fn advance(&mut self, next: fn(mio::net::TcpStream) -> io::Result<Self>) -> io::Result<()> {
        *self = match std::mem::replace(self, Self::Closed) {
            Self::Unread(new) | Self::JustRead(new) | Self::Unregistered(new) => next(new)?,
            settled => settled,
        };
        Ok(())
    }

    #[inline]
    fn registered(&mut self) -> io::Result<Pin<&mut TcpStream>> {
        if self.unregistered().is_some() {
            self.advance(|new| TcpStream::from_std(new.into()).map(Self::Registered))?;
        }
        match self {
            Self::Registered(stream) => Ok(Pin::new(stream)),
            _ => Err(ErrorKind::NotConnected.into()),
        }
    }
}

/// `None` if the call has to wait.
fn at_once<T>(outcome: io::Result<T>) -> Option<io::Result<T>> {
    Some(outcome)
        .filter(|outcome| !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
}

fn send(socket: &mut mio::net::TcpStream, bytes: &[u8], is_last: bool) -> io::Result<usize> {
    match is_last {
        #[cfg(target_os = "linux")]
        true => {
            use rustix::net::{SendFlags, send};
            Ok(send(socket, bytes, SendFlags::MORE | SendFlags::NOSIGNAL)?)
        }
        _ => socket.write(bytes),
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let state = &mut *self.0.state.borrow_mut();
        match state {
            State::Unread(new) => {
                if let Some(read) =
                    at_once(new.read(into.initialize_unfilled_to(into.remaining().min(FIRST_READ_BYTES))))
                {
                    into.advance(read?);
                    return Poll::Ready(state.advance(|new| Ok(State::JustRead(new))));
                }
            }
            State::JustRead(_) => {
                // If the connection outlives this turn, the next one registers it.
                state.advance(|new| Ok(State::Unregistered(new)))?;
                task.waker().wake_by_ref();
                return Poll::Pending;
            }
            _ => {}
        }
        state.registered()?.poll_read(task, into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, task: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let state = &mut *self.0.state.borrow_mut();
        match state.unregistered().and_then(|new| at_once(send(new, bytes, self.0.is_last_answer.get()))) {
            Some(written) => Poll::Ready(written),
            None => state.registered()?.poll_write(task, bytes),
        }
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.0.state.borrow_mut().registered()?.poll_write_vectored(task, parts)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        let state = &mut *self.0.state.borrow_mut();
        match state.unregistered() {
            Some(new) => Poll::Ready(new.shutdown(Shutdown::Write)),
            None => state.registered()?.poll_shutdown(task),
        }
    }
}
