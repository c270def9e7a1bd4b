//! `--config FILE`: settings from TOML, named as their flags are. Each becomes an argument, unless its flag or its
//! variable is given, so it is checked exactly as the flag would be.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use toml::{Table, Value};

const FLAG: &str = "config";

pub(super) fn with_flag(command: Command, is_server: &impl Fn(&str) -> bool) -> Command {
    if !is_server(command.get_name()) {
        return command.mut_subcommands(|subcommand| with_flag(subcommand, is_server));
    }
    let flag = Arg::new(FLAG).long(FLAG).value_name("FILE").value_parser(value_parser!(PathBuf));
    let about = "A TOML file of settings, named as the flags are. A flag or a variable beats it";
    command.arg(flag.global(true).help(about).help_heading(None))
}

/// The command line, with the file's settings after the name of the command that they are for.
pub(super) fn arguments(program: &Command, problems: &mut Vec<String>) -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let Ok(matches) = program.clone().ignore_errors(true).try_get_matches_from(&arguments) else {
        return arguments;
    };
    let chosen =
        matches.subcommand().and_then(|(name, given)| Some((program.find_subcommand(name)?, given, 2)));
    let (command, given, place) = chosen.unwrap_or((program, &matches, 1));
    let Ok(Some(path)) = given.try_get_one::<PathBuf>(FLAG) else { return arguments };
    let mut complain = |cause: String| problems.push(format!("--config {}: {cause}", path.display()));
    for (key, value) in read(path).map_err(&mut complain).unwrap_or_default() {
        let long = key.replace('_', "-");
        match setting(command, &long) {
            Some(flag) if is_given(flag, given) => {}
            Some(flag) => match as_arguments(flag, &long, value) {
                Ok(own) => drop(arguments.splice(place..place, own.into_iter().map(Into::into))),
                Err(cause) => complain(format!("{key}: {cause}")),
            },
            // So that `firn backup` can read the server's file.
            None if program.get_subcommands().any(|other| setting(other, &long).is_some()) => {}
            None => complain(format!("{key:?} is no setting; `--help` lists them")),
        }
    }
    arguments
}

/// The error quotes nothing of the file, which may hold secrets.
fn read(path: &Path) -> Result<Table, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read it: {error}"))?;
    text.parse().map_err(|error: toml::de::Error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        format!("line {}: {}", before.split(|&byte| byte == b'\n').count(), error.message())
    })
}

fn setting<'a>(command: &'a Command, long: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|flag| flag.get_long() == Some(long) && long != FLAG)
}

fn is_given(flag: &Arg, given: &ArgMatches) -> bool {
    let variable = super::parse::variable_of(flag.get_long().unwrap_or_default());
    given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        || [format!("{variable}_FILE"), variable]
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

fn as_arguments(flag: &Arg, long: &str, value: Value) -> Result<Vec<String>, &'static str> {
    let text = |value| match value {
        Value::String(text) => Ok(text),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Boolean(truth) => Ok(truth.to_string()),
        Value::Datetime(time) => Ok(time.to_string()),
        Value::Array(_) | Value::Table(_) => Err("expected a value, or a list of values"),
    };
    let values = match (flag.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(is_on)) => {
            return Ok(Vec::from_iter(is_on.then(|| format!("--{long}"))));
        }
        (ArgAction::SetTrue, _) => return Err("expected true or false"),
        (ArgAction::Append, Value::Array(values)) => {
            values.into_iter().map(text).collect::<Result<_, _>>()?
        }
        (_, Value::Array(values)) => {
            vec![values.into_iter().map(text).collect::<Result<Vec<_>, _>>()?.join(",")]
        }
        (_, value) => vec![text(value)?],
    };
    Ok(values.into_iter().map(|value| format!("--{long}={value}")).collect())
}
