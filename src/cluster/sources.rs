//! The files that a cluster is read from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::base::findings::bad_input;
use crate::config::companions::{self, Companion};

/// What cannot be made again, whichever cluster it belongs to, and whether or not it is there yet.
const RECORD_ENDINGS: [&str; 6] = [
    "cozybake.yaml",
    "cozybake.lock",
    ".secrets.yaml",
    ".installed.json",
    ".cozybake.sha256",
    ".tfstate",
];

/// The files that output is made from, which it must never replace. Nor may it replace another
/// cluster's.
#[derive(Default)]
pub struct Sources(Mutex<Paths>);

#[derive(Default)]
struct Paths {
    named: HashSet<PathBuf>,
    /// Of those that exist, with links resolved.
    real: HashSet<PathBuf>,
}

impl Sources {
    fn lock(&self) -> MutexGuard<'_, Paths> {
        self.0.lock().expect("no panic while it is held")
    }

    pub fn add(&self, path: &Path) {
        let mut paths = self.lock();
        paths.named.insert(path.to_owned());
        paths.real.extend(path.canonicalize());
    }

    /// As the user wrote them, whether or not they exist.
    pub fn named(&self) -> Vec<PathBuf> {
        self.lock().named.iter().cloned().collect()
    }

    pub fn protect(&self, output: Option<&Path>) -> anyhow::Result<()> {
        let Some(path) = output else {
            return Ok(());
        };
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let is_source = self.lock().real.contains(&real);
        if is_source || is_record(path) || is_record(&real) || companions::is_cluster_file(path) {
            return Err(bad_input(
                format!("the output would replace {}", path.display()),
                "give `-o` another name",
            ));
        }
        Ok(())
    }
}

fn is_record(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let is_own_lock = name
        .strip_suffix(".lock")
        .is_some_and(|stem| Path::new(&format!("{stem}.{}", Companion::Secrets)).exists());
    is_own_lock || RECORD_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Those that are known before the cluster file is read.
pub fn known(file: Option<&Path>, own_profiles: &[PathBuf]) -> Sources {
    let sources = Sources::default();
    if let Some(file) = file {
        sources.add(file);
        for companion in [Companion::Secrets, Companion::Lock, Companion::State] {
            sources.add(&companion.path(file));
        }
    }
    own_profiles.iter().for_each(|path| sources.add(path));
    sources
}
