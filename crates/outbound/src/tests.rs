//! Every name and address here leads to loopback. `127.0.0.2` is admitted, and stands for a public address.

use std::sync::Mutex;

use firn_testbed::servers::{Receiver, Reply};

use super::*;

/// Answers each question with the next of its lists.
struct Scripted(Mutex<Vec<Vec<[u8; 4]>>>);

impl Resolve for Scripted {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses =
            self.0.lock().unwrap().remove(0).into_iter().map(|address| SocketAddr::from((address, 0)));
        if addresses.len() == 0 {
            return Box::pin(async { Err(NoSuchHost.into()) });
        }
        Box::pin(async { Ok(Box::new(addresses) as Addrs) })
    }
}

const ADMITTED: [u8; 4] = [127, 0, 0, 2];
const PRIVATE: [u8; 4] = [127, 0, 0, 1];

/// A receiver on each address, with one port.
fn world(answers: Vec<Vec<[u8; 4]>>) -> (Outbound, Receiver, Receiver) {
    let private = Receiver::at((PRIVATE, firn_testbed::servers::free_port()).into());
    let admitted = Receiver::at((ADMITTED, private.address.port()).into());
    let settings = OutboundSettings { outbound_allow: vec![network("127.0.0.2").unwrap()] };
    (Outbound::with_resolver(&settings, Scripted(answers.into())), admitted, private)
}

async fn post(outbound: &Outbound, host: &str, to: &Receiver) -> Result<Answer, OutboundError> {
    let url = format!("http://{host}:{}/", to.address.port()).parse().unwrap();
    outbound.post(&url, &[("connection", "close")], "{}".into()).await
}

#[tokio::test]
async fn a_name_is_judged_at_each_connection_by_the_address_that_is_used() {
    let (outbound, admitted, private) = world(vec![vec![ADMITTED], vec![PRIVATE], vec![PRIVATE, ADMITTED]]);
    admitted.answer_with(|_| Reply::status(200).header("connection", "close"));
    assert_eq!(post(&outbound, "hooks.test", &admitted).await.unwrap().status, 200);
    assert!(matches!(post(&outbound, "hooks.test", &admitted).await, Err(OutboundError::NotPublic(_))));
    assert_eq!(post(&outbound, "hooks.test", &admitted).await.unwrap().status, 200);
    assert_eq!((admitted.requests().len(), private.requests().len()), (2, 0));
}

#[tokio::test]
async fn an_address_is_refused_however_it_is_spelt() {
    let (outbound, _, private) = world(Vec::new());
    for host in [
        "127.0.0.1",
        "127.1",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "[::ffff:127.0.0.1]",
        "[::1]",
        "LOCALHOST",
    ] {
        assert!(matches!(post(&outbound, host, &private).await, Err(OutboundError::NotPublic(_))), "{host}");
    }
    assert!(private.requests().is_empty());
}

#[tokio::test]
async fn no_redirect_is_followed_and_a_long_answer_is_cut() {
    let (outbound, admitted, private) = world(Vec::new());
    let elsewhere = private.url();
    admitted
        .answer_with(move |_| Reply::status(307).header("location", &elsewhere).body(&"x".repeat(1 << 20)));
    let answer = post(&outbound, "127.0.0.2", &admitted).await.unwrap();
    assert_eq!((answer.status, answer.excerpt.len(), private.requests().len()), (307, EXCERPT_BYTES, 0));
}

#[tokio::test]
async fn a_status_is_asked_for_under_the_same_guard_and_a_missing_name_is_told_apart() {
    let (outbound, admitted, private) = world(vec![vec![], vec![PRIVATE], vec![ADMITTED]]);
    admitted.answer_with(|_| Reply::status(410));
    let url = format!("http://pages.test:{}/", admitted.address.port()).parse().unwrap();
    assert!(matches!(outbound.status_of(&url).await, Err(OutboundError::NoSuchHost(_))));
    assert!(matches!(outbound.status_of(&url).await, Err(OutboundError::NotPublic(_))));
    assert_eq!((outbound.status_of(&url).await.unwrap(), private.requests().len()), (410, 0));
}
