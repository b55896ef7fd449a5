//! Verified, cached downloads. The cache names each file by its digest, and takes only whole files
//! that match it.

mod digest;
pub mod http;
mod partial;
pub mod progress;
pub mod registry;
mod retries;
pub mod workers;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::MultiProgress;

use crate::base::output;
use crate::base::values::file_name;
use http::Http;
use partial::Rest;
use retries::Failure;

pub use digest::{Digest, sha256_of, sha256_of_stream};
pub use partial::Transfer;
pub use retries::Retries;

const WHOLE: &str = "downloads";
const PARTIAL: &str = "partial";

pub struct Downloader {
    pub http: Http,
    folder: PathBuf,
    bars: MultiProgress,
}

impl Downloader {
    /// With the cache in `$XDG_CACHE_HOME/cozybake`, or `~/.cache/cozybake`.
    pub fn new() -> Result<Self> {
        let chosen = env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        let caches = chosen.or(env::home_dir().map(|home| home.join(".cache")));
        Ok(Self::at(
            &caches
                .context("there is no home folder for the cache: set XDG_CACHE_HOME")?
                .join("cozybake"),
            Http::new()?,
        ))
    }

    pub fn at(folder: &Path, http: Http) -> Self {
        Self {
            http,
            folder: folder.into(),
            bars: MultiProgress::new(),
        }
    }

    /// What the vendor's checksum file says of `url` today.
    pub fn published_digest(&self, url: &str, checksums_url: &str) -> Result<Digest> {
        let listed = self
            .http
            .text(checksums_url)
            .and_then(|text| digest::listed(&text, url, checksums_url.starts_with(url)));
        listed.with_context(|| format!("reading {checksums_url}"))
    }

    /// The path in the cache of the file that has this digest. Read it; never change it.
    pub fn fetch(&self, url: &str, digest: &Digest) -> Result<PathBuf> {
        self.fetch_with(file_name(url), digest, |from| self.http.rest(url, from))
            .with_context(|| format!("downloading {url}"))
    }

    /// The same, from any source.
    pub fn fetch_with(
        &self,
        name: &str,
        digest: &Digest,
        open: impl Fn(u64) -> Result<Rest, Failure>,
    ) -> Result<PathBuf> {
        if let Some(path) = self.cached(digest) {
            return Ok(path);
        }
        let [whole, partial] = [WHOLE, PARTIAL].map(|part| self.path(part, digest));
        output::create_folder(output::folder_of(&whole))?;
        output::create_folder(output::folder_of(&partial))?;
        let bar = self.bars.add(progress::bar(name));
        if bar.is_hidden() {
            say_line!("downloading {name}");
        }
        let transfer = Transfer {
            digest,
            whole: &whole,
            partial: &partial,
            retries: self.http.retries,
        };
        transfer.run(open, |position, length| {
            bar.set_length(length);
            bar.set_position(position);
        })?;
        Ok(whole)
    }

    /// Hashed at every use, so damage to the cache costs only a download.
    pub fn cached(&self, digest: &Digest) -> Option<PathBuf> {
        Some(self.path(WHOLE, digest)).filter(|path| digest.is_of(path))
    }

    /// For what is kept in the cache under another name than its digest.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, part: &str, digest: &Digest) -> PathBuf {
        self.folder
            .join(part)
            .join(digest.to_string().replace(':', "-"))
    }
}
