//! Errors as text, for logs.

use std::error::Error;

/// An error and all that lies behind it, on one line.
pub fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
