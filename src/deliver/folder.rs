//! Writing into a folder that an earlier run filled: what is new, changed or gone, and which files are ours to touch.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::base::findings::bad_input;
use crate::base::values::Sha256;
use crate::base::{input, output};
use crate::cluster::Machine;
use crate::features::payload;
use crate::pipeline::{self, Project, Route};
use crate::render::Form;
use crate::render::payload::Payload;

/// Every file that we wrote, as `sha256sum` prints it.
const LIST: &str = ".cozybake.sha256";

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
    listed: BTreeMap<String, Sha256>,
    wanted: BTreeMap<String, Wanted>,
    /// Absent when only comparing.
    spool: Option<Spool>,
    /// In the cluster file's order, then those that are gone.
    pub nodes: Vec<(Status, String)>,
}

/// What was rendered for one machine.
pub struct Added {
    pub form: Form,
    pub payload: Option<Sha256>,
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
    pub fn compare_only(folder: &Path) -> Result<Self> {
        output::require_folder_name(folder)?;
        let listed = read_list(&folder.join(LIST))?;
        Ok(Self { folder: folder.into(), listed, wanted: BTreeMap::new(), spool: None, nodes: Vec::new() })
    }

    pub fn new(folder: &Path) -> Result<Self> {
        let update = Self::compare_only(folder)?;
        // On the disk that the user chose for these secrets.
        let near = folder.ancestors().find(|path| path.is_dir()).unwrap_or(Path::new("."));
        let file = tempfile::tempfile_in(near).with_context(|| format!("writing in {}", near.display()))?;
        Ok(Self { spool: Some(Spool { file, length: AtomicU64::new(0) }), ..update })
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
        let wanted = self.compare(path, bytes)?;
        let edited = self.listed.get(path).filter(|_| wanted.status == Status::Changed && !self.is_as_written(path));
        let kept = edited.map(|digest| Wanted { digest: digest.clone(), status: Status::Unchanged, spooled: None });
        self.wanted.insert(path.into(), kept.unwrap_or(wanted));
        Ok(edited.is_some())
    }

    pub fn is_listed(&self, path: &str) -> bool {
        self.listed.contains_key(path)
    }

    pub fn is_edited(&self, path: &str) -> bool {
        self.is_listed(path) && self.folder.join(path).exists() && !self.is_as_written(path)
    }

    /// Each machine's files, as `PREFIXNAME/FILE`, and the payloads that the user uploads, in `PREFIXpayload/`.
    pub fn add_nodes(&mut self, project: &Project, prefix: &str, route: Route) -> Result<Vec<Added>> {
        // Otherwise `render` would take a Terraform module's files for stale ones, and the reverse.
        let depth = prefix.matches('/').count() + 1;
        if self.listed.keys().any(|path| ![0, depth].contains(&path.matches('/').count())) {
            let message = format!("another cozybake command wrote {}", self.folder.display());
            return Err(bad_input(message, "give `-o` another folder"));
        }
        let uploads = format!("{prefix}{}/", payload::FOLDER);
        let index = format!("{uploads}index.html");
        if self.is_listed(&index) {
            self.find_payloads(&uploads);
        }
        if route == Route::UserData && project.config.payload.url.is_some() {
            // Keeps most web servers from listing the names.
            self.add(&index, b"")?;
        }

        let compared = project.machines.par_iter().map(|machine| self.compare_machine(project, machine, prefix, route));
        // Collected in order, so that the error is that of the first node which has one.
        let compared = compared.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        let (mut all_added, mut statuses) = (Vec::new(), BTreeMap::new());
        let mut note = |node: &str, status| {
            let so_far = statuses.entry(node.to_owned()).or_insert(status);
            if *so_far != status {
                *so_far = Status::Changed;
            }
        };
        for (machine, (added, files)) in project.machines.iter().zip(compared) {
            files.iter().for_each(|(_, wanted)| note(&machine.name, wanted.status));
            all_added.push(added);
            self.wanted.extend(files);
        }
        for path in self.stale().filter(|path| **path != index && !is_payload(path, &self.listed[*path])) {
            if let Some((node, _)) = path.strip_prefix(prefix).and_then(|path| path.split_once('/')) {
                note(node, Status::Gone);
            }
        }
        let mut changed = self.wanted.iter().filter(|(_, wanted)| wanted.status == Status::Changed);
        changed.try_for_each(|(path, _)| project.sources.protect(Some(&self.folder.join(path))))?;

        let present = project.machines.iter().filter_map(|machine| statuses.remove_entry(&*machine.name));
        self.nodes = present.map(|(name, status)| (status, name)).collect();
        self.nodes.extend(statuses.into_iter().map(|(name, status)| (status, name)));
        Ok(all_added)
    }

    fn compare_machine(
        &self,
        project: &Project,
        machine: &Machine,
        prefix: &str,
        route: Route,
    ) -> Result<(Added, Vec<(String, Wanted)>)> {
        let rendered = pipeline::node_files(project, machine, route)?;
        let mut files: Vec<_> =
            rendered.files().map(|(file, bytes)| (format!("{}/{file}", machine.name), bytes)).collect();
        if let Some(Payload { bytes, sha256 }) = &rendered.payload {
            let path = match route {
                Route::Bucket => format!("{}/payload", machine.name),
                _ => format!("{}/{sha256}", payload::FOLDER),
            };
            files.push((path, bytes));
        }
        let mut compared = Vec::new();
        for (path, bytes) in files {
            let path = format!("{prefix}{path}");
            compared.push((path.clone(), self.compare(&path, bytes)?));
        }
        Ok((Added { form: rendered.form, payload: rendered.payload.map(|payload| payload.sha256) }, compared))
    }

    /// Payloads are known by their names, which are their digests.
    fn find_payloads(&mut self, uploads: &str) {
        for entry in fs::read_dir(self.folder.join(uploads)).into_iter().flatten().flatten() {
            if let Ok(digest) = entry.file_name().to_string_lossy().parse::<Sha256>() {
                self.listed.insert(format!("{uploads}{digest}"), digest);
            }
        }
    }

    fn compare(&self, path: &str, bytes: &[u8]) -> Result<Wanted> {
        let target = self.folder.join(path);
        let status = match target.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Status::New,
            _ if read_plain_file(&target).is_some_and(|old| old == bytes) => Status::Unchanged,
            _ => Status::Changed,
        };
        let mut spooled = None;
        if let Some(Spool { file, length }) = self.spool.as_ref().filter(|_| status != Status::Unchanged) {
            let offset = length.fetch_add(bytes.len() as u64, Relaxed);
            file.write_all_at(bytes, offset).with_context(|| format!("preparing {}", target.display()))?;
            spooled = Some((offset, bytes.len()));
        }
        Ok(Wanted { digest: Sha256::of(bytes), status, spooled })
    }

    fn stale(&self) -> impl Iterator<Item = &String> {
        self.listed.keys().filter(|path| !self.wanted.contains_key(*path) && self.folder.join(path).exists())
    }

    fn is_as_written(&self, path: &str) -> bool {
        read_plain_file(&self.folder.join(path)).map(Sha256::of).as_ref() == self.listed.get(path)
    }

    pub fn apply(&self) -> Result<()> {
        let is_ours = |path: &String| self.is_listed(path) && self.folder.join(path).is_file();
        if let Some((path, _)) =
            self.wanted.iter().find(|(path, file)| file.status == Status::Changed && !is_ours(path))
        {
            return Err(output::in_the_way(&self.folder.join(path)));
        }
        let spool = self.spool.as_ref().context("this update only compares")?;
        output::create_folder(&self.folder)?;
        // Listed before they are written, so that an interrupted run leaves no file that the next would not own.
        self.write_list(self.listed.iter())?;
        self.wanted.par_iter().try_for_each(|(path, wanted)| {
            let Some((offset, length)) = wanted.spooled else { return Ok(()) };
            let (target, mut bytes) = (self.folder.join(path), vec![0; length]);
            spool.file.read_exact_at(&mut bytes, offset).context("reading back what was rendered")?;
            output::create_folder(output::folder_of(&target))?;
            output::replace(&target, &bytes)
        })?;
        self.stale().try_for_each(|path| self.remove(path))?;
        self.write_list(std::iter::empty())
    }

    fn remove(&self, path: &str) -> Result<()> {
        let target = self.folder.join(path);
        if !self.is_as_written(path) {
            say_line!("kept {}: it is no longer needed, but was edited", target.display());
            return Ok(());
        }
        fs::remove_file(&target).with_context(|| format!("removing {}", target.display()))?;
        // This fails, as it should, while the folder holds anything else.
        let _ = fs::remove_dir(output::folder_of(&target));
        Ok(())
    }

    /// The wanted files, and these.
    fn write_list<'a>(&'a self, also: impl Iterator<Item = (&'a String, &'a Sha256)>) -> Result<()> {
        let mut files: BTreeMap<_, _> = self.wanted.iter().map(|(path, wanted)| (path, &wanted.digest)).collect();
        files.extend(also);
        // The list may be committed, and a payload's name is a credential.
        files.retain(|path, digest| !is_payload(path, digest));
        let text: String = files.iter().map(|(path, digest)| format!("{digest}  {path}\n")).collect();
        output::replace(&self.folder.join(LIST), text.as_bytes())
    }

    pub fn count(&self, status: Status) -> usize {
        self.nodes.iter().filter(|(other, _)| *other == status).count()
    }

    /// Such as `1 new, 3 unchanged`.
    pub fn summary(&self) -> String {
        let counts =
            [Status::New, Status::Changed, Status::Unchanged, Status::Gone].map(|status| (self.count(status), status));
        let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, status)| format!("{count} {status}"));
        parts.collect::<Vec<_>>().join(", ")
    }

    /// Each node's status on stdout, and on stderr what follows from it.
    pub fn report(&self) -> Result<()> {
        if self.count(Status::Changed) > 0 {
            say_line!(
                "note: a running machine never reads its file again; a change counts for machines built from now on"
            );
        }
        if self.count(Status::Gone) > 0 {
            say_line!("note: a node that is gone stays in the cluster until you drain and delete it");
        }
        let lines: String =
            self.nodes.iter().map(|(status, name)| format!("{:9} {name}\n", status.to_string())).collect();
        output::print(lines)
    }
}

fn is_payload(path: &str, digest: &Sha256) -> bool {
    path.ends_with(digest.as_str())
}

/// Never waits on a pipe.
fn read_plain_file(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| input::read_bytes(path).ok())?
}

fn read_list(path: &Path) -> Result<BTreeMap<String, Sha256>> {
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let entry = |line: &str| {
        let (digest, file) = line.split_once("  ")?;
        let stays_inside = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
        Some((file.to_owned(), digest.parse().ok().filter(|_| stays_inside)?))
    };
    let text = input::read_text(path).map_err(crate::base::findings::Findings::from)?;
    let entries: Option<_> = text.lines().filter(|line| !line.is_empty()).map(entry).collect();
    entries.ok_or_else(|| bad_input(format!("{} is damaged", path.display()), "remove it, or give `-o` another folder"))
}
