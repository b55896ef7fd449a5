//! A bundle's verified files on this machine: read from, and written to, a folder or a tar file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{Items, Store, layout};
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Sha256;
use crate::cluster::Cluster;
use crate::config::bundle::Bundle;
use crate::deliver::media::Volume;
use crate::download::sha256_of;

const CHECKSUMS: &str = "SHA256SUMS";

#[derive(Default)]
pub struct Files {
    by_name: BTreeMap<String, (PathBuf, Sha256)>,
    /// Where a tar file was unpacked.
    _unpacked: Option<TempDir>,
}

impl Files {
    /// What `bundle.path` holds, for every architecture that it is complete for. Empty without that
    /// setting.
    pub fn of(cluster: &Cluster) -> Result<Self> {
        let Some(Bundle {
            path: Some(path),
            lock: Some(lock),
            ..
        }) = &cluster.config.bundle
        else {
            return Ok(Self::default());
        };
        let each = Architecture::ALL
            .iter()
            .filter_map(|&each| super::items(&cluster.config, lock, each).ok());
        Self::open(&cluster.path_of(path), &each.collect::<Vec<_>>())
    }

    /// Where a node looks for them on its seed.
    pub fn add_to(&self, seed: &mut Volume) -> Result<()> {
        for (name, path) in self.iter() {
            seed.add_file(&format!("bundle/{name}"), path)?;
        }
        Ok(())
    }

    /// Takes each set of items that is all there. One must be.
    pub fn open(path: &Path, sets: &[Items]) -> Result<Self> {
        let refuse = |problem: &str| {
            let path = path.display();
            bad_input(
                format!("the bundle {path} {problem}"),
                format!("run `cozybake bundle -o {path}`, with `--arch` unless it is for amd64"),
            )
        };
        let unpacked = match fs::metadata(path) {
            Err(error) => return Err(refuse(&format!("cannot be read: {error}"))),
            Ok(found) if found.is_dir() => None,
            Ok(_) => {
                Some(unpack(path, sets).with_context(|| format!("unpacking {}", path.display()))?)
            }
        };
        let folder = unpacked.as_ref().map_or(path, TempDir::path).to_owned();
        let missing = |items: &Items| {
            items
                .keys()
                .find(|name| !folder.join(name).is_file())
                .cloned()
        };
        let mut files = Self {
            by_name: BTreeMap::new(),
            _unpacked: unpacked,
        };
        for (name, item) in sets
            .iter()
            .filter(|items| missing(items).is_none())
            .flatten()
        {
            let file = folder.join(name);
            if sha256_of(&file).with_context(|| format!("reading {}", file.display()))?
                != item.digest
            {
                return Err(refuse(&format!("has another {name} than the lock")));
            }
            files.add(name.clone(), file, item.digest.clone());
        }
        if files.by_name.is_empty() {
            return Err(refuse(&format!(
                "has no {}",
                sets.iter()
                    .find_map(missing)
                    .unwrap_or("pinned files".into())
            )));
        }
        Ok(files)
    }

    pub(super) fn add(&mut self, name: String, path: PathBuf, digest: Sha256) {
        self.by_name.insert(name, (path, digest));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.by_name
            .iter()
            .map(|(name, (path, _))| (name.as_str(), path.as_path()))
    }

    pub fn digests(&self) -> impl Iterator<Item = (&str, &Sha256)> {
        self.by_name
            .iter()
            .map(|(name, (_, digest))| (name.as_str(), digest))
    }

    /// As `sha256sum` prints them.
    fn checksums(&self, images: &Self) -> String {
        self.digests()
            .chain(images.digests())
            .map(|(name, digest)| format!("{digest}  {name}\n"))
            .collect()
    }

    /// A tar file if `target` ends in `.tar`, else a folder. Nothing appears until everything is on
    /// the disk. The images of a folder are in their place already.
    pub fn write(&self, target: &Path, store: Option<&Store>) -> Result<()> {
        let mut images = Self::default();
        for (name, path, digest) in store.iter().flat_map(|store| store.files()) {
            images.add(format!("{}/{name}", layout::FOLDER), path, digest);
        }
        let written = tempfile::tempdir_in(if target.is_dir() {
            target
        } else {
            output::folder_of(target)
        })
        .and_then(|scratch| {
            if is_tar(target) {
                self.write_tar(&images, scratch.path(), target)
            } else {
                self.write_folder(&images, scratch.path(), target)
            }
        });
        written.with_context(|| format!("writing {}", target.display()))
    }

    /// With the default mode, since none of them is secret and a web server has to read them.
    fn write_folder(&self, images: &Self, scratch: &Path, target: &Path) -> io::Result<()> {
        for (name, path) in self.iter() {
            io::copy(
                &mut File::open(path)?,
                &mut File::create(scratch.join(name))?,
            )?;
        }
        fs::write(scratch.join(CHECKSUMS), self.checksums(images))?;
        fs::create_dir_all(target)?;
        let mut names = self.iter().map(|(name, _)| name).chain([CHECKSUMS]);
        names.try_for_each(|name| fs::rename(scratch.join(name), target.join(name)))
    }

    fn write_tar(&self, images: &Self, scratch: &Path, target: &Path) -> io::Result<()> {
        let staged = scratch.join("bundle.tar");
        let mut archive =
            tar::Builder::new(BufWriter::with_capacity(1 << 20, File::create(&staged)?));
        let mut append = |name: &str, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_ustar();
            header.set_size(size);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            archive.append_data(&mut header, name, content)
        };
        let checksums = self.checksums(images);
        append(CHECKSUMS, checksums.len() as u64, &mut checksums.as_bytes())?;
        for (name, path) in self.iter().chain(images.iter()) {
            append(name, path.metadata()?.len(), &mut File::open(path)?)?;
        }
        archive.into_inner()?.into_inner()?.sync_all()?;
        fs::rename(staged, target)
    }
}

pub fn is_tar(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("tar"))
}

/// Copies out the plain files that have an expected name. No path or link in the archive ever
/// reaches the disk.
fn unpack(path: &Path, sets: &[Items]) -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for entry in tar::Archive::new(File::open(path)?).entries_with_seek()? {
        let mut entry = entry?;
        let found = entry
            .path()?
            .file_name()
            .map(ToOwned::to_owned)
            .unwrap_or_default();
        let expected = sets
            .iter()
            .flat_map(Items::keys)
            .find(|name| found == name.as_str());
        if let Some(name) = expected
            && entry.header().entry_type().is_file()
        {
            io::copy(&mut entry, &mut File::create(folder.path().join(name))?)?;
        }
    }
    Ok(folder)
}
