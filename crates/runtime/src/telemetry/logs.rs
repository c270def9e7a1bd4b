//! Log lines, for people or as JSON.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::filter::{FilterExt, LevelFilter, Targets, filter_fn};
use tracing_subscriber::{Layer, Registry, fmt};

/// At `info` these narrate their own workings, and the drivers repeat each failure that Firn reports itself.
const LIBRARIES: [(&str, LevelFilter); 5] = [
    ("actix", LevelFilter::WARN),
    ("opentelemetry", LevelFilter::WARN),
    ("rustls", LevelFilter::WARN),
    ("scylla", LevelFilter::OFF),
    ("lapin", LevelFilter::OFF),
];

#[derive(Clone, clap::Args)]
pub struct TelemetrySettings {
    /// How log lines are written to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,

    /// error, warn, info, debug or trace, and then any exceptions, as in info,firn_bus=debug,scylla=warn
    #[arg(long, value_name = "LEVELS", default_value = "info", value_parser = levels)]
    log_level: Targets,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn layer(settings: &TelemetrySettings) -> Box<dyn Layer<Registry> + Send + Sync> {
    let lines = fmt::layer().with_writer(stderr).log_internal_errors(false);
    let lines = match settings.log_format {
        Format::Text => {
            lines.with_ansi(stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()).boxed()
        }
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    let shown = filter_fn(|what| !what.is_span() || what.target() == firn_api::LOG_CONTEXT);
    lines.with_filter(settings.log_level.clone().and(shown)).boxed()
}

fn levels(text: &str) -> Result<Targets, String> {
    let level = |word: &str| {
        let found = word.trim().parse::<LevelFilter>().ok().filter(|_| !word.trim().is_empty());
        found.ok_or_else(|| format!("{word:?} is not one of off, error, warn, info, debug and trace"))
    };
    let (mut general, mut exceptions) = (LevelFilter::INFO, Vec::new());
    for part in text.split(',') {
        match part.split_once('=') {
            Some((target, word)) => exceptions.push((target.trim(), level(word)?)),
            None => general = level(part)?,
        }
    }
    let libraries = LIBRARIES.map(|(target, most)| (target, most.min(general)));
    Ok(Targets::new().with_default(general).with_targets(libraries).with_targets(exceptions))
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn a_library_is_quiet_until_it_is_named() {
        assert!(levels("debug").unwrap().would_enable("firn_bus::rabbit", &Level::DEBUG));
        assert!(!levels("debug").unwrap().would_enable("scylla::cluster", &Level::WARN));
        assert!(levels("error, scylla=warn").unwrap().would_enable("scylla::cluster", &Level::WARN));
    }

    #[test]
    fn a_misspelt_level_is_refused_rather_than_taken_for_a_target() {
        assert!(levels("warning").unwrap_err().contains("\"warning\""));
    }
}
