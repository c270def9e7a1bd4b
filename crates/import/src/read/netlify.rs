//! Netlify's `_redirects`, which Cloudflare Pages reads too: `FROM [QUERY…] TO [STATUS] [CONDITION…]` on each line.

use super::redirect::{CATCH_ALL, Redirect};
use super::text::{Lines, TOO_LONG};
use super::{Each, Record};
use crate::FileError;
use crate::cell_text::trim;

const MAX_WORDS: usize = 100;

struct Rule<'a> {
    from: &'a str,
    has_query: bool,
    to: &'a str,
    rest: Vec<&'a str>,
}

/// `start` is the file's first lines that are not empty or comments.
pub(super) fn begins(start: &[String]) -> bool {
    let is_rule = |line: &String| {
        let is_status = |word: &&str| {
            word.trim_end_matches('!').parse::<u16>().is_ok_and(|status| (200..600).contains(&status))
        };
        parse(line).is_some_and(|rule| match rule.rest.first() {
            Some(word) => is_status(word) || word.contains('='),
            // A table of codes and URLs has one tab between the two, or a comma.
            None => {
                rule.from.starts_with('/')
                    && !rule.from.ends_with([',', ';', '|'])
                    && *line != [rule.from, rule.to].join("\t")
            }
        })
    };
    let shaped = start.iter().filter(|line| parse(line).is_some()).count();
    start.first().is_some_and(|line| parse(line).is_some())
        && shaped * 2 > start.len()
        && start.iter().any(is_rule)
}

fn parse(line: &str) -> Option<Rule<'_>> {
    let is_place =
        |word: &&str| word.starts_with('/') || word.starts_with("http://") || word.starts_with("https://");
    let words: Vec<_> =
        line.split_whitespace().take_while(|word| !word.starts_with('#')).take(MAX_WORDS).collect();
    let from = words.first().copied().filter(is_place)?;
    let at = 1 + words[1..].iter().position(|word| is_place(word) || !word.contains('='))?;
    let to = Some(words[at]).filter(|to| is_place(to) || to.contains(':'))?;
    Some(Rule { from, has_query: at > 1, to, rest: words[at + 1..].to_vec() })
}

pub(super) fn records(mut lines: Lines<'_>, each: Each<'_>) -> Result<(), FileError> {
    while let Some(line) = lines.next()? {
        let text = trim(&line.text);
        match parse(text) {
            _ if line.too_long => each(Record { line: line.number, cells: Err(TOO_LONG.into()) }, None)?,
            _ if text.is_empty() || text.starts_with('#') => {}
            Some(rule) => redirect(&rule).emit(line.number, each)?,
            None => {
                let fault = Some("expected a path, a destination and perhaps a status");
                Redirect { from: text.into(), fault, ..Redirect::default() }.emit(line.number, each)?;
            }
        }
    }
    Ok(())
}

fn redirect(&Rule { from, has_query, to, ref rest }: &Rule<'_>) -> Redirect {
    let splat = from.strip_suffix("/*").zip(to.strip_suffix(":splat").filter(|to| to.ends_with('/')));
    let (code, url) = splat.unwrap_or((from, to));
    let status = match rest.first().map(|status| status.trim_end_matches('!')) {
        None => "301",
        Some("303") => "302",
        Some(status) => status,
    };
    let fault =
        if from == "/*" || from.ends_with("/*") && from.contains("://") && from.matches('/').count() == 3 {
            Some(CATCH_ALL)
        } else if code.contains('*') || code.contains("/:") {
            Some("a code cannot hold a placeholder, but for /* at its end that leads to /:splat")
        } else if has_query || rest.iter().any(|word| word.contains('=')) {
            Some("this line has a condition; add it to the link afterwards, as a rule")
        } else if !status.starts_with('3') {
            Some("this line serves a page, and Firn only redirects")
        } else {
            None
        };
    if fault.is_some() {
        // With all of its words, so that it is not imported unmended.
        let status = rest.iter().copied().chain(["(to mend)"]).collect::<Vec<_>>().join(" ");
        return Redirect { from: from.into(), to: to.into(), status, fault, ..Redirect::default() };
    }
    Redirect {
        from: code.into(),
        to: url.into(),
        status: status.into(),
        forwards_path: splat.is_some(),
        ..Redirect::default()
    }
}
