//! Following the cluster file and the files that it names. They are polled, which also works over
//! NFS and through replaced links.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::BootTree;
use crate::base::findings::Findings;
use crate::base::values::Mac;
use crate::cluster::Cluster;
use crate::config::companions::Companion;
use crate::pipeline::Project;

const POLL: Duration = Duration::from_millis(250);
/// A file that has been still for so long is taken to be saved.
const QUIET: Duration = Duration::from_secs(1);
/// A version that failed is tried again, with a pause that doubles up to this. The remedy may be a
/// file that nothing named before, or a mirror that is back.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The tree of the newest good cluster file, and those that installations began with.
pub(super) struct Trees(Mutex<Versions>);

struct Versions {
    newest: Arc<BootTree>,
    in_use: HashMap<Mac, Arc<BootTree>>,
}

impl Trees {
    pub fn new(tree: BootTree) -> Self {
        Self(Mutex::new(Versions {
            newest: Arc::new(tree),
            in_use: HashMap::new(),
        }))
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Versions> {
        self.0.lock().expect("no panic while it is held")
    }

    pub fn newest(&self) -> Arc<BootTree> {
        self.lock().newest.clone()
    }

    pub fn replace(&self, tree: BootTree) {
        self.lock().newest = Arc::new(tree);
    }

    /// The machine gets all else from the tree that gave it its boot script.
    pub fn begin(&self, mac: &Mac, tree: &Arc<BootTree>) {
        self.lock().in_use.insert(mac.clone(), tree.clone());
    }

    pub fn end(&self, mac: &Mac) {
        self.lock().in_use.remove(mac);
    }

    pub fn of(&self, mac: &Mac) -> Arc<BootTree> {
        let versions = self.lock();
        versions.in_use.get(mac).unwrap_or(&versions.newest).clone()
    }

    pub fn is_installing(&self, mac: &Mac) -> bool {
        self.lock().in_use.contains_key(mac)
    }

    /// Each once, the newest first.
    pub fn all(&self) -> Vec<Arc<BootTree>> {
        let versions = self.lock();
        let mut all = vec![versions.newest.clone()];
        for tree in versions.in_use.values() {
            if !all.iter().any(|known| Arc::ptr_eq(known, tree)) {
                all.push(tree.clone());
            }
        }
        all
    }
}

/// Differs after any write or replacement. Absent for what is no file.
type Stamp = Option<[i64; 4]>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    Some([
        file.ino() as i64,
        file.len() as i64,
        file.ctime(),
        file.ctime_nsec(),
    ])
}

/// How `serve` makes its tree again.
pub struct Reload<'a> {
    pub watch: Watch,
    /// Prints nothing, as it may be called often.
    pub read: &'a dyn Fn() -> Result<Project>,
    /// Also gets the tree that is being served.
    pub build: &'a dyn Fn(Project, &BootTree) -> Result<BootTree>,
}

pub struct Watch {
    stamps: BTreeMap<PathBuf, Stamp>,
    /// When to read the files next.
    due: Option<Instant>,
    pause: Duration,
    last_fault: Option<String>,
}

impl Watch {
    pub fn new(cluster: &Cluster) -> Self {
        let mut watch = Self {
            stamps: BTreeMap::new(),
            due: None,
            pause: QUIET,
            last_fault: None,
        };
        watch.follow(cluster);
        watch
    }

    /// Returns whether any of its files is new to this.
    fn follow(&mut self, cluster: &Cluster) -> bool {
        let (state, before) = (cluster.companion(Companion::State), self.stamps.len());
        for path in cluster.sources.named() {
            if path != state {
                self.stamps
                    .entry(path)
                    .or_insert_with_key(|path| stamp(path));
            }
        }
        self.stamps.len() > before
    }

    fn has_changed(&mut self) -> bool {
        let mut has_changed = false;
        for (path, known) in &mut self.stamps {
            let now = stamp(path);
            has_changed |= std::mem::replace(known, now) != now;
        }
        has_changed
    }

    fn wait(&mut self, pause: Duration) {
        self.pause = pause;
        self.due = Some(Instant::now() + pause);
    }

    /// Gives `take_up` each version that passes `check`, until `end` has word.
    pub(super) fn run(
        mut self,
        end: &Receiver<()>,
        read: impl Fn() -> Result<Project>,
        take_up: impl Fn(Project) -> Result<()>,
    ) {
        while end.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            if self.has_changed() {
                self.last_fault = None;
                self.wait(QUIET);
            } else if self.due.take_if(|due| *due <= Instant::now()).is_some() {
                self.try_once(&read, &take_up);
            }
        }
    }

    fn try_once(
        &mut self,
        read: impl Fn() -> Result<Project>,
        take_up: impl Fn(Project) -> Result<()>,
    ) {
        let project = read();
        let names_more = project.as_ref().is_ok_and(|project| self.follow(project));
        if self.has_changed() || names_more {
            return self.wait(QUIET);
        }
        if let Err(fault) = project.and_then(take_up) {
            self.keep_old(&fault);
        }
    }

    fn keep_old(&mut self, fault: &anyhow::Error) {
        let text = match fault.downcast_ref::<Findings>() {
            Some(findings) => findings.to_string(),
            None => format!("error: {fault:#}\n"),
        };
        if self.last_fault.as_ref() != Some(&text) {
            say_line!("{text}still serving the cluster file as it was");
        }
        self.last_fault = Some(text);
        self.wait(LONGEST_PAUSE.min(self.pause * 2));
    }
}
