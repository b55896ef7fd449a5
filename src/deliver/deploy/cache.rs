//! Folders that are slow to make, kept beside the downloads. One is used only while it is whole.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::base::output;
use crate::base::values::Sha256;
use crate::download;

const SUMS: &str = "SHA256SUMS";

pub(super) struct Cached {
    pub folder: PathBuf,
    /// Keeps another process from removing it.
    _in_use: File,
}

impl Cached {
    /// The folder for this `version` of `subject`, which replaces those of its other versions.
    pub fn get(
        kind: &str,
        subject: &str,
        version: &str,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        let short = |text: &str| Sha256::of(text)[..16].to_owned();
        let versions = cache_folder()?.join(kind).join(short(subject));
        let folder = versions.join(short(version));
        let writing = || format!("writing to {}", versions.display());
        output::create_folder(&versions)?;
        let turn = File::open(&versions).with_context(writing)?;
        turn.lock().with_context(writing)?;
        if !is_whole(&folder) {
            remove_unused(&versions, |_| true).with_context(writing)?;
            let partial = tempfile::tempdir_in(&versions).with_context(writing)?;
            fill(partial.path())?;
            publish(partial.path(), &folder).with_context(writing)?;
        }
        let in_use = File::open(&folder)?;
        in_use.lock_shared()?;
        Ok(Self {
            folder,
            _in_use: in_use,
        })
    }
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let caches = chosen.filter(|path| path.is_absolute());
    let caches = caches.or(std::env::home_dir().map(|home| home.join(".cache")));
    Ok(caches.context("set XDG_CACHE_HOME")?.join("cozybake"))
}

fn sums(folder: &Path) -> Result<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_name() != SUMS && entry.path().is_file() {
            names.push(entry.file_name());
        }
    }
    names.sort();
    let line = |name: &std::ffi::OsString| {
        let digest = download::sha256_of(&folder.join(name))?;
        Ok(format!("{digest}  {}\n", name.display()))
    };
    names.par_iter().map(line).collect()
}

fn is_whole(folder: &Path) -> bool {
    fs::read_to_string(folder.join(SUMS))
        .is_ok_and(|listed| sums(folder).is_ok_and(|found| found == listed))
}

/// Of every subject of this kind. What cannot be removed now is tried again next time.
pub(super) fn remove_stale(kind: &str, is_stale: impl Fn(&Path) -> bool) -> Result<()> {
    for versions in cache_folder()?.join(kind).read_dir()? {
        remove_unused(&versions?.path(), &is_stale).ok();
    }
    Ok(())
}

fn remove_unused(versions: &Path, is_stale: impl Fn(&Path) -> bool) -> Result<()> {
    for entry in versions.read_dir()? {
        let path = entry?.path();
        if path.is_dir() && is_stale(&path) && File::open(&path)?.try_lock().is_ok() {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}

fn publish(partial: &Path, folder: &Path) -> Result<()> {
    fs::write(partial.join(SUMS), sums(partial)?)?;
    // Damaged, and in use.
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::rename(partial, folder)?)
}
