//! Verified, cached downloads. The cache names each file by its digest, and takes only whole files
//! that match it.

mod digest;
pub mod http;
mod partial;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::blocking::RequestBuilder;

use crate::base::output;
use crate::base::values::file_name;
use http::Http;
use partial::Partial;

pub use digest::{Digest, sha256_of};

const WHOLE: &str = "downloads";
const PARTIAL: &str = "partial";

pub struct Downloader {
    pub http: Http,
    folder: PathBuf,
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
        self.fetch_with(file_name(url), digest, || self.http.get(url))
            .with_context(|| format!("downloading {url}"))
    }

    /// The same, for a request that needs headers.
    pub fn fetch_with(
        &self,
        name: &str,
        digest: &Digest,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<PathBuf> {
        if let Some(path) = self.cached(digest) {
            return Ok(path);
        }
        let [cached, partial] = [WHOLE, PARTIAL].map(|part| self.path(part, digest));
        output::create_folder(output::folder_of(&cached))?;
        output::create_folder(output::folder_of(&partial))?;
        let mut partial = Partial::lock(partial)
            .with_context(|| format!("writing to {}", self.folder.display()))?;
        // Another process may have fetched it while this one waited.
        if let Some(path) = self.cached(digest) {
            return Ok(path);
        }
        let bar = progress_bar(name);
        let complete = |partial: &mut Partial| -> Result<Digest> {
            self.http.with_retries(|| partial.extend(request(), &bar))?;
            partial.is_worth_keeping = false;
            Ok(digest.measure(&partial.path)?)
        };
        let mut found = complete(&mut partial)?;
        if found != *digest && partial.is_pieced {
            partial.start_over()?;
            found = complete(&mut partial)?;
        }
        if found != *digest {
            bail!(
                "wrong checksum: expected {digest}, received {found}; the file was damaged or has been replaced, and was not kept"
            );
        }
        fs::rename(&partial.path, &cached)
            .with_context(|| format!("writing {}", cached.display()))?;
        Ok(cached)
    }

    /// Hashed at every use, so damage to the cache costs only a download.
    pub fn cached(&self, digest: &Digest) -> Option<PathBuf> {
        Some(self.path(WHOLE, digest))
            .filter(|path| digest.measure(path).is_ok_and(|found| found == *digest))
    }

    fn path(&self, part: &str, digest: &Digest) -> PathBuf {
        self.folder
            .join(part)
            .join(digest.to_string().replace(':', "-"))
    }
}

/// On a terminal a bar; in a log, one line.
fn progress_bar(name: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}",
    );
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    if bar.is_hidden() {
        say_line!("downloading {name}");
    }
    bar.with_message(name.to_owned())
        .with_finish(ProgressFinish::Abandon)
}
