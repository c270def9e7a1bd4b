//! One import, from the first batch to the report. It runs on the main runtime, so that no HTTP worker, and hence no
//! redirect, waits for it. It ends after the batch in hand when its client, its key or the server goes away.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firn_import::report::{Event, Report};
use firn_import::{Entry, FileError, LinkFile, Verdict};
use firn_runtime::Problem;
use firn_runtime::admission::Turn;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::job::Job;
use super::row::Batch;
use super::tally::Tally;
use super::upload;

/// A batch is one transaction on SQLite, which other writers wait for. On CQL, each link is a round of its own.
const SQLITE_BATCH: usize = 5000;
const CQL_BATCH: usize = 500;
const BATCH_BYTES: usize = 4 << 20;
/// How long a client may leave its stream unread.
const READER_WAIT: Duration = Duration::from_secs(120);

pub(super) enum Message {
    Lines(Bytes),
    End(Result<Box<Report>, Problem>),
}

type Storing = AbortOnDropHandle<Result<Batch, Problem>>;

impl Job {
    pub(super) fn start(self, file: LinkFile, turns: [Turn; 2]) -> mpsc::Receiver<Message> {
        let (client, messages) = mpsc::channel(2);
        self.links.context.tasks.clone().spawn("an import", async move {
            let report = Arc::new(self).run(file, &client).await;
            drop(turns);
            // A client that has gone needs no report.
            let _ = client.send_timeout(Message::End(report.map(Box::new)), READER_WAIT).await;
            Ok(())
        });
        messages
    }

    async fn run(self: Arc<Self>, file: LinkFile, client: &mpsc::Sender<Message>) -> Result<Report, Problem> {
        let context = &self.links.context;
        let mut tally = Tally::new(Report::new(file.description.clone(), self.dry_run));
        let size = if context.settings.storage.store.is_some() { CQL_BATCH } else { SQLITE_BATCH };
        let (parsed, mut batches) = mpsc::channel(1);
        let reader = tokio::task::spawn_blocking(move || read_batches(&file, size, &parsed));
        // One batch is made ready while the one before it is written.
        let mut storing = None;
        while let Some(entries) = batches.recv().await {
            let has_gone = client.is_closed() || context.tasks.stop_signal().is_cancelled();
            if let Some(problem) = has_gone.then(interrupted).or(context.auth.confirm(&self.caller).err()) {
                self.settle(storing, &mut tally, client).await?;
                return Err(problem);
            }
            // A row without a code is looked for among the links that are stored, so it waits for them.
            if entries
                .iter()
                .any(|entry| matches!(&entry.verdict, Verdict::Link(draft) if draft.code.is_none()))
            {
                self.settle(storing.take(), &mut tally, client).await?;
            }
            let next = AbortOnDropHandle::new(tokio::spawn(self.clone().store(entries)));
            self.settle(storing.replace(next), &mut tally, client).await?;
        }
        self.settle(storing, &mut tally, client).await?;
        reader.await.map_err(|error| Problem::internal(&error))?.map_err(upload::unreadable)?;
        Ok(tally.finish())
    }

    async fn settle(
        &self,
        storing: Option<Storing>,
        tally: &mut Tally,
        client: &mpsc::Sender<Message>,
    ) -> Result<(), Problem> {
        let Some(storing) = storing else { return Ok(()) };
        let batch = storing.await.map_err(|error| Problem::internal(&error))??;
        let events = tally.add(batch, self.streamed, &self.links.context.directory);
        if self.streamed.is_some() {
            client
                .send_timeout(Message::Lines(lines(&events)), READER_WAIT)
                .await
                .map_err(|_| interrupted())?;
        }
        Ok(())
    }
}

fn read_batches(file: &LinkFile, size: usize, to: &mpsc::Sender<Vec<Entry>>) -> Result<(), FileError> {
    let (mut batch, mut bytes) = (Vec::with_capacity(size), 0);
    file.read(|entry| {
        bytes += entry.text_bytes();
        batch.push(entry);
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

impl Message {
    pub(super) fn into_lines(self) -> Bytes {
        match self {
            Self::Lines(lines) => lines,
            Self::End(Ok(report)) => lines(&[Event::Report(*report)]),
            Self::End(Err(problem)) => lines(&[Event::Error(serde_json::json!(problem.report()))]),
        }
    }
}

fn lines(events: &[Event]) -> Bytes {
    let mut text = Vec::new();
    for event in events {
        // Neither can an event fail to be JSON, nor memory refuse it.
        let _ = serde_json::to_writer(&mut text, event);
        text.push(b'\n');
    }
    text.into()
}

pub(super) fn interrupted() -> Problem {
    Problem::unavailable("interrupted", "the import was interrupted; send the file again to finish it")
}
