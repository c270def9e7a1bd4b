//! What a visit to a link is answered with.
