//! An OCI layout that is being filled. What an earlier run left in it is used again.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, bail};
use oci_client::manifest::OCI_IMAGE_INDEX_MEDIA_TYPE;
use serde_json::json;

use super::layout::{self, BLOBS, INDEX, PLATFORMS};
use super::manifest::{Descriptor, Platforms};
use super::sources::Sources;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Sha256;

const MARKER: &str = "oci-layout";
const MARKER_TEXT: &str = r#"{"imageLayoutVersion":"1.0.0"}"#;
const PARTIAL: &str = "partial";

pub struct Store {
    folder: PathBuf,
    /// The blobs that this run has asked for. All others go at its end.
    used: Mutex<BTreeSet<Sha256>>,
    index_digest: Option<Sha256>,
    _lock: File,
}

impl Store {
    /// Inside a bundle that is a folder. For a tar file, the images gather in the cache.
    pub fn for_bundle(target: &Path, sources: &Sources) -> Result<Self> {
        let folder = if super::is_tar(target) {
            sources.downloader.folder().join(layout::FOLDER)
        } else {
            target.join(layout::FOLDER)
        };
        if !is_ours(&folder) {
            return Err(bad_input(
                format!(
                    "{} holds files that cozybake did not write",
                    folder.display()
                ),
                "move it away, or give `-o` another folder",
            ));
        }
        let writing = || format!("writing {}", folder.display());
        fs::create_dir_all(&folder).with_context(writing)?;
        let lock = File::open(&folder).with_context(writing)?;
        // Some file systems have no locks.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another cozybake is writing {}", folder.display());
        }
        for part in [PARTIAL, BLOBS] {
            fs::create_dir_all(folder.join(part)).with_context(writing)?;
        }
        Ok(Self {
            folder,
            used: Mutex::default(),
            index_digest: None,
            _lock: lock,
        })
    }

    fn used(&self) -> MutexGuard<'_, BTreeSet<Sha256>> {
        self.used.lock().expect("no panic while it is held")
    }

    /// Where a blob belongs, which is then kept.
    pub(super) fn claim(&self, digest: &Sha256) -> PathBuf {
        self.used().insert(digest.clone());
        self.folder.join(BLOBS).join(&**digest)
    }

    pub(super) fn partial(&self, digest: &Sha256) -> PathBuf {
        self.folder.join(PARTIAL).join(&**digest)
    }

    pub(super) fn read(&self, digest: &Sha256) -> Option<Vec<u8>> {
        let bytes = fs::read(self.claim(digest)).ok()?;
        (Sha256::of(&bytes) == *digest).then_some(bytes)
    }

    pub(super) fn add(&self, bytes: &[u8]) -> Result<()> {
        output::replace(&self.claim(&Sha256::of(bytes)), bytes)
    }

    /// Names the images, which makes this a layout that others can read.
    pub(super) fn finish(&mut self, entries: &[Descriptor], platforms: &Platforms) -> Result<()> {
        let index = json!({
            "schemaVersion": 2,
            "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE,
            "manifests": entries,
            "annotations": {PLATFORMS: json!(platforms).to_string()},
        });
        let text = format!("{index:#}\n");
        output::replace(&self.folder.join(MARKER), MARKER_TEXT.as_bytes())?;
        output::replace(&self.folder.join(INDEX), text.as_bytes())?;
        self.index_digest = Some(Sha256::of(text));
        self.remove_unused()
            .with_context(|| format!("tidying {}", self.folder.display()))
    }

    fn remove_unused(&self) -> io::Result<()> {
        let used = self.used();
        for entry in fs::read_dir(self.folder.join(BLOBS))? {
            let entry = entry?;
            if !used.contains(&Sha256(entry.file_name().to_string_lossy().into())) {
                fs::remove_file(entry.path())?;
            }
        }
        fs::remove_dir_all(self.folder.join(PARTIAL))
    }

    /// Each file's name in the layout, its path and its digest.
    pub(super) fn files(&self) -> Vec<(String, PathBuf, Sha256)> {
        let mut files = vec![(MARKER.to_owned(), Sha256::of(MARKER_TEXT))];
        files.extend(
            self.index_digest
                .clone()
                .map(|digest| (INDEX.into(), digest)),
        );
        for digest in self.used().iter() {
            files.push((format!("{BLOBS}/{digest}"), digest.clone()));
        }
        let with_path =
            |(name, digest): (String, _)| (name.clone(), self.folder.join(name), digest);
        // Another platform's manifest may not have been there to pull.
        let all = files.into_iter().map(with_path);
        all.filter(|(_, path, _)| path.exists()).collect()
    }
}

/// Blobs that are not in the new index are deleted, which must never happen to the user's own.
fn is_ours(folder: &Path) -> bool {
    if let Ok(index) = fs::read(folder.join(INDEX)) {
        return String::from_utf8_lossy(&index).contains(PLATFORMS);
    }
    // A run that did not finish has left `partial`, which it makes first.
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_unfinished = folder.join(PARTIAL).is_dir();
    names.all(|name| {
        name.starts_with('.') || is_unfinished && [PARTIAL, "blobs", MARKER].contains(&&*name)
    })
}
