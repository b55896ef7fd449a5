//! Writing into a folder that an earlier run filled: only what has changed, and only files that are
//! ours.

mod kinds;
mod list;
mod nodes;
mod turn;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::ownership::{self, Output, Owner};
use super::{private, read_back};
use crate::base::findings::bad_input;
use crate::base::values::Sha256;
use crate::base::{input, output};
use crate::cluster::Cluster;
use crate::features::aspects::Changes;
use list::List;

pub use nodes::Added;
pub use turn::Turn;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    New,
    Changed,
    Unchanged,
    Gone,
}

/// Touches nothing until `apply`.
pub struct Update {
    folder: PathBuf,
    turn: Turn,
    /// The hash of its CA, if it has secrets.
    cluster: Option<Sha256>,
    listed: BTreeMap<String, Sha256>,
    wanted: BTreeMap<String, Wanted>,
    /// Absent when only comparing.
    spool: Option<Spool>,
    /// In the cluster file's order, then those that are gone.
    pub nodes: Vec<(Status, String)>,
    /// By the name of a changed node, where they were looked for.
    changes: BTreeMap<String, Changes>,
}

struct Wanted {
    digest: Sha256,
    status: Status,
    /// Offset and length in the spool, for what must be written.
    spooled: Option<(u64, usize)>,
}

/// A file without a name, so that thousands of nodes are rendered once and not held in memory.
struct Spool {
    file: File,
    length: AtomicU64,
}

impl Update {
    pub fn compare_only(cluster: &Cluster, folder: &Path) -> Result<Self> {
        let turn = Turn::wait(folder)?;
        let list = List::read(folder)?;
        let ours = cluster.secrets.as_ref().map(|secrets| secrets.ca_hash());
        refuse_other_cluster(folder, &list, ours.as_ref())?;
        Ok(Self {
            folder: folder.into(),
            turn,
            cluster: ours,
            listed: list.files,
            wanted: BTreeMap::new(),
            spool: None,
            nodes: Vec::new(),
            changes: BTreeMap::new(),
        })
    }

    pub fn new(cluster: &Cluster, folder: &Path) -> Result<Self> {
        let update = Self::compare_only(cluster, folder)?;
        // On the disk that the user chose for these secrets.
        let near = folder
            .ancestors()
            .find(|path| path.is_dir())
            .unwrap_or(Path::new("."));
        let file = tempfile::tempfile_in(near)
            .with_context(|| format!("writing in {}", near.display()))?;
        Ok(Self {
            spool: Some(Spool {
                file,
                length: AtomicU64::new(0),
            }),
            ..update
        })
    }

    pub fn is_first(&self) -> bool {
        self.listed.is_empty()
    }

    pub fn add(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.wanted.insert(path.into(), self.compare(path, bytes)?);
        Ok(())
    }

    /// For a file that the user may take over. Returns whether they have.
    pub fn add_unless_edited(&mut self, path: &str, bytes: &[u8]) -> Result<bool> {
        let mut wanted = self.compare(path, bytes)?;
        let is_edited =
            wanted.status == Status::Changed && self.is_listed(path) && !self.is_as_written(path);
        if is_edited {
            wanted = Wanted {
                digest: self.listed[path].clone(),
                status: Status::Unchanged,
                spooled: None,
            };
        }
        self.wanted.insert(path.into(), wanted);
        Ok(is_edited)
    }

    pub fn is_listed(&self, path: &str) -> bool {
        self.listed.contains_key(path)
    }

    pub fn is_edited(&self, path: &str) -> bool {
        self.is_listed(path) && self.folder.join(path).exists() && !self.is_as_written(path)
    }

    fn compare(&self, path: &str, bytes: &[u8]) -> Result<Wanted> {
        let target = self.folder.join(path);
        let status = match target.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Status::New,
            _ if read_plain_file(&target).is_some_and(|old| old == bytes) => Status::Unchanged,
            _ => Status::Changed,
        };
        let mut spooled = None;
        if let Some(Spool { file, length }) = &self.spool
            && status != Status::Unchanged
        {
            let offset = length.fetch_add(bytes.len() as u64, Relaxed);
            file.write_all_at(bytes, offset)
                .with_context(|| format!("preparing {}", target.display()))?;
            spooled = Some((offset, bytes.len()));
        }
        Ok(Wanted {
            digest: Sha256::of(bytes),
            status,
            spooled,
        })
    }

    fn stale(&self) -> impl Iterator<Item = &String> {
        self.listed
            .keys()
            .filter(|path| !self.wanted.contains_key(*path) && self.folder.join(path).exists())
    }

    fn is_as_written(&self, path: &str) -> bool {
        read_plain_file(&self.folder.join(path))
            .map(Sha256::of)
            .as_ref()
            == self.listed.get(path)
    }

    /// For a folder that has no `.gitignore` among its files.
    pub fn keep_out_of_git(&mut self, cluster: &Cluster) -> Result<()> {
        self.claim()?;
        let folders = self.wanted.keys().filter_map(|path| path.split('/').next());
        private::in_folder(cluster, &self.folder, BTreeSet::from_iter(folders));
        Ok(())
    }

    /// Makes the folder, unless something of the user's is in the way.
    fn claim(&mut self) -> Result<()> {
        for path in self.wanted.keys().chain(self.stale()) {
            // A link may lead anywhere, to write or to delete.
            let folders = Path::new(path).ancestors().skip(1);
            for folder in folders.filter(|folder| !folder.as_os_str().is_empty()) {
                if self.folder.join(folder).is_symlink() {
                    return Err(ownership::in_the_way(&self.folder.join(folder)));
                }
            }
        }
        for (path, wanted) in &self.wanted {
            let (target, is_listed) = (self.folder.join(path), self.is_listed(path));
            if wanted.status == Status::Changed
                && ownership::owner(&target, Output::InFolder { is_listed }) == Owner::User
            {
                return Err(ownership::in_the_way(&target));
            }
        }
        self.turn.create_folder()
    }

    pub fn apply(&mut self) -> Result<()> {
        self.claim()?;
        let spool = self.spool.as_ref().context("this update only compares")?;
        // Listed before they are written, so that an interrupted run leaves no file that the next
        // would not own.
        self.write_list(self.listed.iter())?;
        self.wanted.par_iter().try_for_each(|(path, wanted)| {
            let Some((offset, length)) = wanted.spooled else {
                return Ok(());
            };
            let (target, mut bytes) = (self.folder.join(path), vec![0; length]);
            spool
                .file
                .read_exact_at(&mut bytes, offset)
                .context("reading back what was rendered")?;
            output::create_folder(output::folder_of(&target))?;
            if is_of_a_node(path) {
                output::write(Some(&target), &bytes)
            } else {
                output::replace(&target, &bytes)
            }
        })?;
        self.stale().try_for_each(|path| self.remove(path))?;
        self.write_list(std::iter::empty())
    }

    fn remove(&self, path: &str) -> Result<()> {
        let target = self.folder.join(path);
        if !self.is_as_written(path) {
            say_line!(
                "kept {}: it is no longer needed, but was edited",
                target.display()
            );
            return Ok(());
        }
        fs::remove_file(&target).with_context(|| format!("removing {}", target.display()))?;
        // This fails, as it should, while the folder holds anything else.
        let _ = fs::remove_dir(output::folder_of(&target));
        Ok(())
    }

    /// The wanted files, and these.
    fn write_list<'a>(
        &'a self,
        also: impl Iterator<Item = (&'a String, &'a Sha256)>,
    ) -> Result<()> {
        let mut files: BTreeMap<_, _> = self
            .wanted
            .iter()
            .map(|(path, wanted)| (path.clone(), wanted.digest.clone()))
            .collect();
        files.extend(also.map(|(path, digest)| (path.clone(), digest.clone())));
        // The list may be committed, and a payload's name is a credential.
        files.retain(|path, digest| !is_payload(path, digest));
        let cluster = self.cluster.clone();
        List { cluster, files }.write(&self.folder)
    }
}

/// A list need not name its cluster, as each node's file does.
fn refuse_other_cluster(folder: &Path, list: &List, ours: Option<&Sha256>) -> Result<()> {
    let by_the_nodes = || {
        let mut files = list.files.keys().filter(|path| is_of_a_node(path));
        files.find_map(|path| {
            read_back::read(&read_plain_file(&folder.join(path))?)
                .ok()?
                .cluster()
        })
    };
    let theirs = list.cluster.clone().or_else(by_the_nodes);
    if theirs.is_none() || theirs.as_ref() == ours {
        return Ok(());
    }
    let mut hint = String::from("give `-o` another folder");
    if let Some(ours) = ours {
        hint += &format!(
            "; if that cluster is gone, make `{}` the one comment in {}",
            list::cluster_line(ours),
            folder.join(list::FILE_NAME).display()
        );
    }
    let message = format!("{} holds the files of another cluster", folder.display());
    Err(bad_input(message, hint))
}

/// What stands at the top of a folder is a module's text or its record, and holds no token.
fn is_of_a_node(path: &str) -> bool {
    path.contains('/')
}

fn is_payload(path: &str, digest: &Sha256) -> bool {
    path.ends_with(digest.as_str())
}

/// Never waits on a pipe.
fn read_plain_file(path: &Path) -> Option<Vec<u8>> {
    if path.is_file() {
        input::read_bytes(path).ok()
    } else {
        None
    }
}
