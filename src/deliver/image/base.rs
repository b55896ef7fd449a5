//! The image that a bake starts from.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::disk::Source;
use crate::base::architecture::Architecture;
use crate::base::findings::{Findings, Refusal, bad_input};
use crate::base::values::Url;
use crate::catalog::cloud_images;
use crate::catalog::profile::Profile;
use crate::download::{self, Digest, Downloader};

#[derive(Clone)]
pub enum Checksum {
    Given(Digest),
    ListedAt(String),
}

impl FromStr for Checksum {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        if text.contains("://") {
            return Ok(Self::ListedAt(text.parse::<Url>()?.0));
        }
        let digest =
            Digest::from_hex(text.trim().rsplit(':').next().unwrap_or_default()).map(Self::Given);
        digest.ok_or_else(|| {
            Refusal::new(
                "this is not a checksum",
                "give a SHA-256 or SHA-512 digest, or the URL of a checksum file",
            )
        })
    }
}

pub enum Base {
    File(PathBuf, Option<Checksum>),
    Url(String, Checksum),
}

impl Base {
    /// `flag` is the one that gives it.
    pub fn choose(
        flag: &str,
        given: Option<&str>,
        checksum: Option<Checksum>,
        profile: &Profile,
        architecture: Architecture,
    ) -> Result<Self> {
        match given {
            Some(url) if url.contains("://") => {
                let url = url.parse::<Url>().map_err(Findings::from)?.0;
                let unchecked = || {
                    bad_input(
                        "a downloaded base needs a checksum",
                        "add `--checksum DIGEST`, or `--checksum URL` of a checksum file",
                    )
                };
                Ok(Self::Url(url, checksum.ok_or_else(unchecked)?))
            }
            Some(path) if PathBuf::from(path).is_file() => Ok(Self::File(path.into(), checksum)),
            Some(path) => Err(bad_input(
                format!("there is no file {path}"),
                format!("give `{flag}` a cloud image or its URL"),
            )),
            None => {
                let mut names = [&profile.name].into_iter().chain(&profile.extends);
                let image = names
                    .find_map(|name| cloud_images::cloud_image(name, architecture))
                    .ok_or_else(|| {
                        let message = format!("the catalogue has no image of {}", profile.title);
                        bad_input(
                            message,
                            format!(
                                "download the vendor's cloud image for KVM, and add `{flag} FILE`"
                            ),
                        )
                    })?;
                Ok(Self::Url(
                    image.url,
                    checksum.unwrap_or(Checksum::ListedAt(image.checksums_url)),
                ))
            }
        }
    }

    pub fn fetch(&self, downloader: &Downloader) -> Result<Source> {
        let expected = |checksum: &Checksum, name: &str| match checksum {
            Checksum::Given(digest) => Ok(digest.clone()),
            Checksum::ListedAt(url) => downloader.published_digest(name, url),
        };
        match self {
            Self::Url(url, checksum) => {
                let digest = expected(checksum, url)?;
                Source::open(&downloader.fetch(url, &digest)?, digest)
            }
            Self::File(path, checksum) => {
                let name = path.display();
                let expected = checksum
                    .as_ref()
                    .map(|checksum| expected(checksum, &format!("/{name}")))
                    .transpose()?;
                let found = match &expected {
                    Some(digest) => digest.measure(path),
                    None => download::sha256_of(path).map(Digest::from),
                };
                let found = found.with_context(|| format!("reading {name}"))?;
                if let Some(expected) = expected {
                    ensure!(
                        found == expected,
                        "wrong checksum for {name}: expected {expected}, found {found}"
                    );
                }
                Source::open(path, found)
            }
        }
    }
}
