//! An nginx `map` from paths to destinations: the whole block, or the file that it includes.

use super::Each;
use super::redirect::{CATCH_ALL, Redirect};
use super::text::Lines;
use crate::cell_text::trim;
use crate::{FileError, MAX_ROW_BYTES};

/// `start` is the file's first lines that are not empty or comments.
pub(super) fn begins(start: &[String]) -> bool {
    let is_entry = |line: &&String| {
        let words: Vec<_> = words(line).take(3).collect();
        matches!(&words[..], [Word::Text(from), Word::Text(to), Word::End(';')] if to.contains("://") && !from.ends_with([',', ';']))
    };
    let opens_map = |line: &String| {
        line.starts_with("map ") && line.contains(" $") && !line.contains("://") || line.starts_with("map $")
    };
    start.iter().any(opens_map) || start.iter().filter(is_entry).count() * 2 > start.len()
}

enum Word {
    Text(String),
    /// `;`, `{` or `}`.
    End(char),
}

fn words(line: &str) -> impl Iterator<Item = Word> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = trim(rest);
        let first = rest.chars().next().filter(|first| *first != '#')?;
        let (word, length) = match first {
            ';' | '{' | '}' => (Word::End(first), 1),
            '"' | '\'' => {
                let closes = |(at, _): &(usize, &str)| *at > 0 && !rest[..*at].ends_with('\\');
                let end = rest.match_indices(first).find(closes).map_or(rest.len(), |(at, _)| at);
                (
                    Word::Text(rest[1..end].replace(&format!("\\{first}"), &first.to_string())),
                    rest.len().min(end + 1),
                )
            }
            _ => {
                let end = rest.find(|c: char| c.is_whitespace() || c == ';').unwrap_or(rest.len());
                let end = if end > 1 && rest[..end].ends_with('{') { end - 1 } else { end };
                (Word::Text(rest[..end].into()), end)
            }
        };
        rest = &rest[length..];
        Some(word)
    })
}

pub(super) fn records(mut lines: Lines<'_>, each: Each<'_>) -> Result<(), FileError> {
    let (mut statement, mut began, mut bytes) = (Vec::<String>::new(), 0, 0);
    // How many blocks are open, and whether the innermost is a map of paths.
    let (mut depth, mut in_map) = (0_u64, false);
    while let Some(line) = lines.next()? {
        for word in words(&line.text) {
            if statement.is_empty() {
                (began, bytes) = (line.number, 0);
            }
            match word {
                Word::Text(text) => {
                    bytes += size_of::<String>() + text.len();
                    if line.too_long || bytes > MAX_ROW_BYTES {
                        return Err(FileError::RowTooLong(began));
                    }
                    statement.push(text);
                    continue;
                }
                Word::End('{') => {
                    depth += 1;
                    in_map =
                        matches!(&statement[..], [map, source, _] if map == "map" && source.contains("uri"));
                }
                Word::End('}') => (depth, in_map) = (depth.saturating_sub(1), false),
                Word::End(_) if in_map || depth == 0 && statement.iter().any(|word| word.contains("://")) => {
                    redirect(&statement).map_or(Ok(()), |redirect| redirect.emit(began, each))?;
                }
                Word::End(_) => {}
            }
            statement.clear();
        }
    }
    if depth > 0 || !statement.is_empty() {
        return Err(FileError::Malformed(format!(
            "this nginx map is not whole: a `;` or a `}}` is missing after line {began}"
        )));
    }
    Ok(())
}

/// `None` for a setting of the map.
fn redirect(statement: &[String]) -> Option<Redirect> {
    let [from, to, rest @ ..] = statement else { return None };
    let refused = |fault| {
        Some(Redirect {
            from: from.clone(),
            to: to.clone(),
            status: "(to mend)".into(),
            fault: Some(fault),
            ..Redirect::default()
        })
    };
    let url = to.strip_suffix("$is_args$args").unwrap_or(to);
    let (path, any_case) = match from.strip_prefix('~') {
        Some(pattern) => (literal(pattern.trim_start_matches('*')), pattern.starts_with('*')),
        None => (Some(from.clone()), true),
    };
    match (from.as_str(), path) {
        _ if !rest.is_empty() => refused("expected a path, a destination and a `;`"),
        ("default", _) if to.contains("://") => refused(CATCH_ALL),
        ("default", _) => None,
        ("include", _) => refused("this names another file; import that one too"),
        (_, None) => refused("a code cannot be a pattern; write a line for each path"),
        _ if url.contains('$') => {
            refused("the destination holds a variable of nginx's; write it as a whole URL")
        }
        (_, Some(from)) => Some(Redirect { from, to: url.into(), any_case, ..Redirect::default() }),
    }
}

/// The one path that a pattern such as `^/docs/?$` matches.
fn literal(pattern: &str) -> Option<String> {
    let inner = pattern.strip_prefix('^')?.strip_suffix('$')?.replace("\\/", "/");
    let path = inner.strip_suffix("/?").unwrap_or(&inner).replace("\\.", ".").replace("\\-", "-");
    (!path.contains(['\\', '(', '[', '{', '*', '+', '?', '|', '^', '$'])).then_some(path)
}
