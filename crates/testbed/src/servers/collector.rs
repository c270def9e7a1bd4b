//! An OTLP receiver over HTTP, which keeps what it is sent.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

pub struct Collector {
    /// The value of `OTEL_EXPORTER_OTLP_ENDPOINT`.
    pub url: String,
    received: Arc<Mutex<Received>>,
    _task: JoinSet<()>,
}

#[derive(Default)]
struct Received {
    spans: Vec<(String, Span)>,
    metrics: Vec<String>,
}

impl Collector {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let (received, mut task) = (Arc::<Mutex<Received>>::default(), JoinSet::new());
        let kept = received.clone();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(serve(stream, kept.clone()));
            }
        });
        Ok(Self { url, received, _task: task })
    }

    /// Each with the name of the service that sent it.
    pub fn spans(&self) -> Vec<(String, Span)> {
        self.received.lock().unwrap().spans.clone()
    }

    pub fn metric_names(&self) -> Vec<String> {
        self.received.lock().unwrap().metrics.clone()
    }
}

async fn serve(stream: TcpStream, received: Arc<Mutex<Received>>) -> Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let length =
            head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.context("no Content-Length")?];
        stream.read_exact(&mut body).await?;
        received.lock().unwrap().keep(head.split(' ').nth(1).unwrap_or_default(), &body)?;
        stream
            .write_all(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/x-protobuf\r\ncontent-length: 0\r\n\r\n",
            )
            .await?;
    }
}

impl Received {
    fn keep(&mut self, path: &str, body: &[u8]) -> Result<()> {
        match path {
            "/v1/traces" => {
                for group in ExportTraceServiceRequest::decode(body)?.resource_spans {
                    let service = group.resource.and_then(service_name).unwrap_or_default();
                    let spans = group.scope_spans.into_iter().flat_map(|scope| scope.spans);
                    self.spans.extend(spans.map(|span| (service.clone(), span)));
                }
            }
            "/v1/metrics" => {
                let groups = ExportMetricsServiceRequest::decode(body)?.resource_metrics.into_iter();
                let metrics = groups.flat_map(|group| group.scope_metrics).flat_map(|scope| scope.metrics);
                self.metrics.extend(metrics.map(|metric| metric.name));
            }
            other => bail!("OTLP has no route {other}"),
        }
        Ok(())
    }
}

fn service_name(resource: Resource) -> Option<String> {
    match resource.attributes.into_iter().find(|pair| pair.key == "service.name")?.value?.value? {
        Value::StringValue(name) => Some(name),
        _ => None,
    }
}
