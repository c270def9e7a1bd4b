//! Reads a command line. A setting comes from its flag, else its variable, else the file that the variable's
//! `_FILE` twin names, else `--config`. Every bad one is reported at once, and never with its value, which may be a secret.

use std::error::Error;
use std::num::{IntErrorKind, ParseIntError};

use clap::builder::{BoolishValueParser, OsStringValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Command, Parser};

use super::config;

/// Exits with status 2 if anything is wrong. `check` finds what is wrong between settings.
///
/// `is_server` says which commands, by name, give a variable to every flag. Elsewhere a flag such as `--code` is an
/// argument rather than a setting, and has a variable only if it names one.
pub fn parse<T: Parser>(is_server: impl Fn(&str) -> bool, check: impl Fn(&T) -> Vec<String>) -> T {
    let mut problems = Vec::new();
    let command = with_variables(config::with_flag(T::command(), &is_server), &is_server);
    let mut command = each_flag(command, &mut |flag| from_file(flag, &mut problems));
    let (arguments, mut mended) = (config::arguments(&command, &mut problems), false);
    let matches = loop {
        let error = match command.clone().try_get_matches_from(&arguments) {
            Ok(matches) => break Some(matches),
            Err(error) => error,
        };
        let is_bad_value = matches!(error.kind(), ErrorKind::ValueValidation | ErrorKind::InvalidValue);
        let shown = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let long = shown.strip_prefix("--").and_then(|rest| rest.split([' ', '=', '[']).next());
        let named = long.map(|long| format!("--{long}"));
        let is_new = named
            .as_ref()
            .is_some_and(|named| !problems.iter().any(|known| known.split([' ', ':']).next() == Some(named)));
        let Some(long) = long.filter(|_| is_bad_value && is_new) else {
            if problems.is_empty() || !error.use_stderr() {
                error.exit();
            }
            break None;
        };
        // Accept anything for that flag, and parse again to find the next bad one.
        let mut variable = None;
        command = each_flag(command, &mut |flag| {
            if flag.get_long() != Some(long) {
                return flag;
            }
            variable = variable.take().or(flag.get_env().map(|name| format!(" ({})", name.display())));
            flag.value_parser(OsStringValueParser::new())
        });
        problems.push(format!("--{long}{}: {}", variable.unwrap_or_default(), cause(&error)));
        mended = true;
    };
    if let Some(matches) = matches.filter(|_| !mended) {
        let parsed = T::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        problems.extend(check(&parsed));
        if problems.is_empty() {
            return parsed;
        }
    }
    problems.sort();
    problems.dedup();
    eprintln!("error: these settings are wrong:\n  {}", problems.join("\n  "));
    std::process::exit(2)
}

/// Gives `--data-dir` the variable `FIRN_DATA_DIR`, and so on, in the commands that `is_server` names.
pub fn with_variables(mut command: Command, is_server: &impl Fn(&str) -> bool) -> Command {
    if is_server(command.get_name()) {
        command = command.mut_args(|flag| {
            let Some(long) = flag.get_long() else { return flag };
            let variable = variable_of(long);
            let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
            let flag = flag.env(variable);
            if is_switch { flag.value_parser(BoolishValueParser::new()) } else { flag }
        });
    }
    command.mut_subcommands(|subcommand| with_variables(subcommand, is_server))
}

pub(super) fn variable_of(long: &str) -> String {
    format!("FIRN_{}", long.to_uppercase().replace('-', "_"))
}

fn each_flag(command: Command, change: &mut dyn FnMut(Arg) -> Arg) -> Command {
    command.mut_args(&mut *change).mut_subcommands(|subcommand| each_flag(subcommand, change))
}

fn from_file(flag: Arg, problems: &mut Vec<String>) -> Arg {
    let Some(variable) = flag.get_env().map(|name| name.display().to_string()) else { return flag };
    let set = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    let flag = flag.hide_env_values(true);
    if set(&variable).is_some() {
        return flag;
    }
    // Compose and Kubernetes pass an unset variable on as an empty one.
    let flag = if std::env::var_os(&variable).is_some() { flag.env(None) } else { flag };
    let Some(path) = set(&format!("{variable}_FILE")) else { return flag };
    match std::fs::read_to_string(&path) {
        Ok(text) => {
            let value = text.trim_start_matches('\u{feff}').trim().to_owned();
            flag.default_value(value).hide_default_value(true).required(false)
        }
        Err(error) => {
            problems.push(format!("{variable}_FILE: cannot read {}: {error}", path.display()));
            flag
        }
    }
}

fn cause(error: &clap::Error) -> String {
    let choices =
        error.get(ContextKind::ValidValue).map(ToString::to_string).filter(|choices| !choices.is_empty());
    match (error.source(), choices) {
        (Some(cause), _) => match cause.downcast_ref::<ParseIntError>().map(ParseIntError::kind) {
            Some(IntErrorKind::Zero) => "expected 1 or more".into(),
            Some(IntErrorKind::PosOverflow) => "this number is too large".into(),
            Some(_) => "expected a whole number that is not negative".into(),
            None => cause.to_string(),
        },
        (None, Some(choices)) => format!("expected one of {choices}"),
        (None, None) => "it needs a value".into(),
    }
}
