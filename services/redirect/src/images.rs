//! Logos and the pictures of previews. An image never changes, so a cached one is never stale.

use bytes::Bytes;
use firn_core::image::Image;
use firn_store::registry::Registry;
use tokio::sync::Semaphore;

use crate::cache::Unavailable;

const CACHE_BYTES: u64 = 16 << 20;
/// Anyone can ask for names that no image has, and each such request reads the store.
const READS_AT_ONCE: usize = 16;

pub struct Images {
    registry: Registry,
    cached: moka::sync::Cache<String, Bytes>,
    reads: Semaphore,
}

impl Images {
    pub fn new(registry: Registry) -> Self {
        let cached = moka::sync::Cache::builder().max_capacity(CACHE_BYTES);
        let cached = cached.weigher(|_, content: &Bytes| content.len().try_into().unwrap_or(u32::MAX));
        Self { registry, cached: cached.build(), reads: Semaphore::new(READS_AT_ONCE) }
    }

    pub async fn get(&self, name: &str) -> Result<Option<Bytes>, Unavailable> {
        if let Some(content) = self.cached.get(name) {
            return Ok(Some(content));
        }
        let _turn = self.reads.try_acquire().map_err(|_| Unavailable)?;
        let image = self.registry.get_readable::<Image>(name).await.map_err(|_| Unavailable)?;
        let content = image.and_then(|image| image.content()).map(Bytes::from);
        Ok(content.inspect(|content| self.cached.insert(name.into(), content.clone())))
    }
}
