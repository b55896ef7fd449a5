//! Debian's archive. `InRelease` is signed and has the digest of each index, and an index that of
//! each package.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lzma_rust2::XzReader;

use super::initrd::Entry;
use super::signature;
use crate::base::architecture::Architecture;
use crate::base::values::Sha256;
use crate::download::{Digest, Downloader};

pub(super) struct Archive {
    source: String,
    downloader: Downloader,
    packages: HashMap<String, Package>,
}

/// What vouches for `InRelease`.
pub(super) enum Trust {
    Key(Vec<u8>),
    Digest(Sha256),
}

impl Trust {
    fn check(&self, url: &str, release: String) -> Result<String> {
        match self {
            Self::Key(key) => signature::signed_text(&release, key).with_context(|| {
                format!(
                    "{url} is not signed by Debian's release key; for a mirror that signs with \
                     its own, give that file's digest as `installers.deploy.sha256`"
                )
            }),
            Self::Digest(digest) => {
                ensure!(
                    Sha256::of(&release) == *digest,
                    "{url} does not have the `sha256` under `installers.deploy`"
                );
                Ok(release)
            }
        }
    }
}

#[derive(Default)]
struct Package {
    path: String,
    sha256: String,
    /// Of several choices, the first.
    depends: Vec<String>,
}

impl Archive {
    pub fn open(
        source: &str,
        trust: &Trust,
        suite: &str,
        components: &[String],
        architecture: Architecture,
    ) -> Result<Self> {
        let downloader = Downloader::new()?;
        let url = format!("{source}/dists/{suite}/InRelease");
        let release = downloader
            .http
            .text(&url)
            .with_context(|| format!("reading {url}"))?;
        let release = trust.check(&url, release)?;
        let mut packages = HashMap::new();
        for component in components {
            let name = format!("{component}/binary-{architecture}/Packages.xz");
            let digest = listed(&release, &name)
                .with_context(|| format!("{url} has no SHA-256 for {name}"))?;
            let index = downloader.fetch(&format!("{source}/dists/{suite}/{name}"), &digest)?;
            read_index(&index, &mut packages).with_context(|| format!("reading {name}"))?;
        }
        Ok(Self {
            source: source.into(),
            downloader,
            packages,
        })
    }

    fn package(&self, name: &str) -> Result<&Package> {
        let package = self.packages.get(name);
        package.with_context(|| format!("{} has no package {name}", self.source))
    }

    pub fn depends(&self, name: &str) -> Result<&[String]> {
        Ok(&self.package(name)?.depends)
    }

    /// The libraries that these packages need, and those that the libraries need.
    pub fn libraries<'a>(
        &'a self,
        names: impl Iterator<Item = &'a String>,
        unused: &[String],
    ) -> Result<BTreeSet<&'a String>> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = open.pop() {
            for needed in self.depends(name)? {
                let is_library = needed.starts_with("lib") || needed.starts_with("zlib");
                if is_library && !unused.contains(needed) && found.insert(needed) {
                    open.push(needed);
                }
            }
        }
        Ok(found)
    }

    /// The files and links of a package that are `wanted`, by their paths without a leading `./`.
    pub fn unpack(
        &self,
        name: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, Entry)>> {
        let package = self.package(name)?;
        let digest = Digest::from_hex(&package.sha256);
        let digest = digest.with_context(|| format!("the index has no SHA-256 for {name}"))?;
        let url = format!("{}/{}", self.source, package.path);
        let file = self.downloader.fetch(&url, &digest)?;
        entries(&file, wanted).with_context(|| format!("unpacking {url}"))
    }
}

/// The lists by other algorithms have the same form.
fn listed(release: &str, name: &str) -> Option<Digest> {
    release.lines().find_map(
        |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [hex, _size, file] if file == name => Digest::from_hex(hex),
            _ => None,
        },
    )
}

fn read_index(path: &Path, packages: &mut HashMap<String, Package>) -> Result<()> {
    let text = XzReader::new(BufReader::new(File::open(path)?), true);
    let mut package = &mut Package::default();
    for line in BufReader::new(text).lines() {
        let line = line?;
        match line.split_once(": ") {
            Some(("Package", name)) => {
                let entry = packages.entry(name.into());
                package = entry.insert_entry(Package::default()).into_mut();
            }
            Some(("Filename", path)) => package.path = path.into(),
            Some(("SHA256", hex)) => package.sha256 = hex.into(),
            Some(("Depends" | "Pre-Depends", list)) => {
                let names = list
                    .split(", ")
                    .filter_map(|choices| choices.split([' ', ':']).next());
                package.depends.extend(names.map(String::from));
            }
            _ => {}
        }
    }
    Ok(())
}

fn entries(deb: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Entry)>> {
    let mut data = tar::Archive::new(XzReader::new(data_member(deb)?, true));
    let mut entries = Vec::new();
    for entry in data.entries()? {
        let mut entry = entry?;
        let path = tar_path(&entry.path_bytes());
        let kind = entry.header().entry_type();
        if kind.is_dir() || !wanted(&path) {
            continue;
        }
        let content = match entry.link_name_bytes() {
            Some(target) if kind.is_hard_link() => Entry::Link(format!("/{}", tar_path(&target))),
            Some(target) => Entry::Link(String::from_utf8_lossy(&target).into()),
            None => {
                let mut bytes = Vec::with_capacity(entry.size() as usize);
                entry.read_to_end(&mut bytes)?;
                Entry::File(bytes)
            }
        };
        entries.push((path, content));
    }
    Ok(entries)
}

fn tar_path(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_prefix(b"./").unwrap_or(bytes)).into()
}

/// A package is an `ar` archive.
fn data_member(deb: &Path) -> Result<impl Read + use<>> {
    let mut file = BufReader::new(File::open(deb)?);
    file.seek(SeekFrom::Start("!<arch>\n".len() as u64))?;
    let mut header = [0; 60];
    while file.read_exact(&mut header).is_ok() {
        let size: u32 = str::from_utf8(&header[48..58])?.trim().parse()?;
        if header.starts_with(b"data.tar.xz") {
            return Ok(file.take(size.into()));
        }
        file.seek_relative(i64::from(size) + i64::from(size % 2))?;
    }
    bail!("it holds no data.tar.xz")
}
