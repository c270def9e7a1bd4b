//! One import, from the first batch to the report. It runs on the main runtime, so that no HTTP worker, and hence no
//! redirect, waits for it. It ends after the batch in hand when its client, its key or the server goes away.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use firn_access::{Action, Resource, Turn};
use firn_import::report::Report;
use firn_import::{Details, Entry, FileError, LinkFile, Verdict};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::ImportError;
use super::job::Job;
use super::row::Batch;
use super::tally::{Line, Summary, Tally};
use crate::error::Failure;
use crate::links::LinkError;

/// A batch is one transaction on SQLite, which other writers wait for. On CQL, each link is a round of its own.
const SQLITE_BATCH: usize = 5000;
const CQL_BATCH: usize = 500;
const BATCH_BYTES: usize = 4 << 20;
/// How long a client may leave its stream unread.
const READER_WAIT: Duration = Duration::from_secs(120);

pub(crate) enum Message {
    /// Of one batch, for a job that is streamed.
    Events(Vec<Line>),
    End(Result<Box<Summary>, ImportError>),
}

type Storing = AbortOnDropHandle<Result<Batch, ImportError>>;

impl Job {
    pub(crate) fn start(self, mut file: LinkFile, turns: [Turn; 2]) -> mpsc::Receiver<Message> {
        if self.wants_details {
            file.keep_originals();
        }
        let (client, messages) = mpsc::channel(2);
        self.importer.tasks.clone().spawn("an import", async move {
            let report = Arc::new(self).run(file, &client).await;
            drop(turns);
            // A client that has gone needs no report.
            let _ = client.send_timeout(Message::End(report.map(Box::new)), READER_WAIT).await;
            Ok(())
        });
        messages
    }

    async fn run(
        self: Arc<Self>,
        file: LinkFile,
        client: &mpsc::Sender<Message>,
    ) -> Result<Summary, ImportError> {
        self.actor.may(Action::ImportLinks, Resource::Any).map_err(LinkError::from)?;
        // Another process may have registered a domain a moment ago.
        self.links().directory.catch_up().await?;
        let mut tally = Tally::new(Report::new(file.description.clone(), self.dry_run), self.update);
        let format = file.description.format;
        let size = if self.importer.is_on_cql { CQL_BATCH } else { SQLITE_BATCH };
        let (parsed, mut batches) = mpsc::channel(1);
        let reader = tokio::task::spawn_blocking(move || read_batches(&file, size, &parsed));
        // One batch is made ready while the one before it is written.
        let mut storing = None;
        while let Some(entries) = batches.recv().await {
            let has_gone = client.is_closed() || self.importer.tasks.stop_signal().is_cancelled();
            if let Some(error) =
                has_gone.then_some(ImportError::Interrupted).or(self.actor.confirm().err().map(Into::into))
            {
                self.await_batch(storing, &mut tally, client).await?;
                return Err(error);
            }
            // A row without a code is looked for among the links that are stored, so it waits for them.
            if entries
                .iter()
                .any(|(entry, _)| matches!(&entry.verdict, Verdict::Link(draft) if draft.code.is_none()))
            {
                self.await_batch(storing.take(), &mut tally, client).await?;
            }
            let next = AbortOnDropHandle::new(tokio::spawn(self.clone().store(entries, format)));
            self.await_batch(storing.replace(next), &mut tally, client).await?;
        }
        self.await_batch(storing, &mut tally, client).await?;
        reader.await.map_err(Failure::internal)??;
        Ok(tally.finish())
    }

    async fn await_batch(
        &self,
        storing: Option<Storing>,
        tally: &mut Tally,
        client: &mpsc::Sender<Message>,
    ) -> Result<(), ImportError> {
        let Some(storing) = storing else { return Ok(()) };
        let batch = storing.await.map_err(Failure::internal)??;
        let events = tally.add(batch, self);
        if self.streamed.is_some() {
            client
                .send_timeout(Message::Events(events), READER_WAIT)
                .await
                .map_err(|_| ImportError::Interrupted)?;
        }
        Ok(())
    }
}

fn read_batches(
    file: &LinkFile,
    size: usize,
    to: &mpsc::Sender<Vec<(Entry, Details)>>,
) -> Result<(), FileError> {
    let (mut batch, mut bytes) = (Vec::with_capacity(size), 0);
    file.read_in_detail(|entry, details| {
        bytes += entry.text_bytes() + details.text_bytes();
        batch.push((entry, details));
        if batch.len() < size && bytes < BATCH_BYTES {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        match to.blocking_send(std::mem::replace(&mut batch, Vec::with_capacity(size))) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    })?;
    if !batch.is_empty() {
        // If nobody takes it, the job has ended and says why itself.
        let _ = to.blocking_send(batch);
    }
    Ok(())
}
