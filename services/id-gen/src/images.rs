//! Takes in uploaded images. The redirect service serves them.

use std::time::Duration;

use bytes::Bytes;
use firn_access::{Actor, Turns};
use firn_core::image::Image;
use firn_pictures::upload;
use firn_store::registry::Registry;
use sha2::{Digest, Sha256};

use crate::error::{Failure, Invalid};

pub(crate) const MAX_IMAGE_BYTES: usize = 16 << 20;
/// A decoded photo can take 200 MB.
static FITTING: Turns = Turns::new("images", 2, 1, Duration::from_secs(30));

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Logo,
    Picture,
}

/// Answers with the image's name.
pub(crate) async fn store<E: From<Invalid> + From<Failure>>(
    registry: &Registry,
    actor: &Actor,
    purpose: Purpose,
    file: Bytes,
) -> Result<String, E> {
    let (turn, is_logo) = (FITTING.take(actor.id()).await.map_err(Failure::from)?, purpose == Purpose::Logo);
    let fitted = firn_pace::in_background(move || {
        let _turn = turn;
        if is_logo { upload::logo(&file) } else { upload::picture(&file) }
    });
    let content = fitted.await.map_err(Failure::internal)?.map_err(|error| Invalid::new("body", error))?;
    let digest = Sha256::digest(&content);
    let image = Image::new(std::array::from_fn(|at| digest[at]), is_logo, &content);
    Ok(registry.get_or_create(image).await.map_err(Failure::from)?.name)
}
