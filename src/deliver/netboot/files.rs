//! The kernel, initrd and live image of one installer: the user's own, or else downloaded and
//! verified.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hadris_fs::sync::Volume;
use hadris_fs::{MountOptions, OpenOptions};
use hadris_iso::sync::IsoFs;
use hadris_storage::host::FileDevice;
use serde_json::Value;
use tempfile::TempDir;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::catalog::installers::Files;
use crate::cluster::Cluster;
use crate::deliver::installer::Installer;
use crate::download::{Digest, Downloader};

pub struct BootFiles {
    pub kernel: PathBuf,
    pub initrd: PathBuf,
    /// With the name to serve it under: casper takes only a URL that ends in `.iso`.
    pub image: Option<(&'static str, PathBuf)>,
    _extracted: Option<TempDir>,
}

impl BootFiles {
    pub fn gather(
        cluster: &Cluster,
        installer: &Installer,
        source: &str,
        architecture: Architecture,
    ) -> Result<Self> {
        let Installer { entry, settings } = installer;
        let own = |path: &Option<PathBuf>| {
            path.as_ref()
                .map(|path| existing(cluster.path_of(path)))
                .transpose()
        };
        let (own_pair, own_image) = (
            own(&settings.kernel)?.zip(own(&settings.initrd)?),
            own(&settings.image)?,
        );
        let mut extracted = None;
        let ((kernel, initrd), image) = match &entry.files {
            Files::Listed {
                kernel,
                initrd,
                checksums,
            } => {
                let fetch = |file: &str| {
                    listed(
                        &format!("{source}/{file}"),
                        &format!("{source}/{}", checksums.replace("{file}", file)),
                    )
                };
                (
                    own_or(own_pair, || Ok((fetch(kernel)?, fetch(initrd)?)))?,
                    None,
                )
            }
            Files::Iso {
                ending,
                checksums,
                kernel,
                initrd,
            } => {
                let iso = own_or(own_image, || {
                    newest(source, &format!("{source}/{checksums}"), ending)
                })?;
                let pair = own_or(own_pair, || {
                    let folder = extracted
                        .insert(TempDir::new().context("making a temporary folder")?)
                        .path();
                    Ok((
                        extract(&iso, kernel, folder.join("kernel"))?,
                        extract(&iso, initrd, folder.join("initrd"))?,
                    ))
                })?;
                (pair, Some(("live.iso", iso)))
            }
            Files::Stream(path) => {
                let fetch = |part| in_stream(&format!("{source}/{path}"), architecture, part);
                let pair = own_or(own_pair, || Ok((fetch("kernel")?, fetch("initramfs")?)))?;
                (
                    pair,
                    Some(("rootfs.img", own_or(own_image, || fetch("rootfs"))?)),
                )
            }
        };
        Ok(Self {
            kernel,
            initrd,
            image,
            _extracted: extracted,
        })
    }

    /// Each with the name that it is served under.
    pub fn all(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let image = self
            .image
            .as_ref()
            .map(|(name, path)| (*name, path.as_path()));
        [("kernel", self.kernel.as_path()), ("initrd", &self.initrd)]
            .into_iter()
            .chain(image)
    }
}

fn own_or<T>(own: Option<T>, vendors: impl FnOnce() -> Result<T>) -> Result<T> {
    own.map_or_else(vendors, Ok)
}

fn existing(path: PathBuf) -> Result<PathBuf> {
    if path.is_file() && File::open(&path).is_ok() {
        return Ok(path);
    }
    Err(bad_input(
        format!("{} is not a file that can be read", path.display()),
        "check the path under `installers`",
    ))
}

fn listed(url: &str, checksums_url: &str) -> Result<PathBuf> {
    let downloader = Downloader::new()?;
    downloader.fetch(url, &downloader.published_digest(url, checksums_url)?)
}

fn newest(source: &str, checksums_url: &str, ending: &str) -> Result<PathBuf> {
    let text = Downloader::new()?
        .http
        .text(checksums_url)
        .with_context(|| format!("reading {checksums_url}"))?;
    let names = text
        .split(|c: char| c.is_whitespace() || c == '*')
        .filter(|name| name.ends_with(ending));
    let numbers = |name: &&str| {
        name.split(['-', '.'])
            .filter_map(|part| part.parse().ok())
            .collect::<Vec<u32>>()
    };
    let name = names
        .max_by_key(numbers)
        .with_context(|| format!("{checksums_url} lists no *{ending}"))?;
    listed(&format!("{source}/{name}"), checksums_url)
}

fn in_stream(stream_url: &str, architecture: Architecture, part: &str) -> Result<PathBuf> {
    let downloader = Downloader::new()?;
    let stream = downloader
        .http
        .text(stream_url)
        .and_then(|text| Ok(serde_json::from_str::<Value>(&text)?));
    let stream = stream.with_context(|| format!("reading {stream_url}"))?;
    let file = &stream["architectures"][architecture.machine()]["artifacts"]["metal"]["formats"]["pxe"]
        [part];
    let named = file["location"]
        .as_str()
        .zip(file["sha256"].as_str().and_then(Digest::from_hex));
    let (url, digest) =
        named.with_context(|| format!("{stream_url} names no PXE {part} for {architecture}"))?;
    downloader.fetch(url, &digest)
}

fn extract(iso: &Path, member: &str, to: PathBuf) -> Result<PathBuf> {
    let volume = FileDevice::open(iso)
        .ok()
        .and_then(|device| IsoFs::mount(device, MountOptions::new()).ok());
    let volume = volume.map(Volume::new);
    let file = volume.as_ref().and_then(|volume| {
        volume
            .open(format!("/{member}").as_str(), OpenOptions::new().read())
            .ok()
    });
    let mut file = file.ok_or_else(|| {
        bad_input(
            format!("{} is no ISO that holds {member}", iso.display()),
            "give Ubuntu's live server ISO as `image`",
        )
    })?;
    File::create(&to)
        .and_then(|mut out| io::copy(&mut file, &mut out))
        .with_context(|| format!("extracting {member}"))?;
    Ok(to)
}
