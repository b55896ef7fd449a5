//! The files that a cluster is read from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::findings::bad_input;
use crate::config::{self, lock, secrets};

/// The files that output is made from, which it must never replace. Nor may it replace another
/// cluster's.
#[derive(Default)]
pub struct Sources(Mutex<HashSet<PathBuf>>);

impl Sources {
    pub fn add(&self, path: &Path) {
        self.0
            .lock()
            .expect("no panic while it is held")
            .extend(path.canonicalize());
    }

    pub fn protect(&self, output: Option<&Path>) -> anyhow::Result<()> {
        let is_source = |real: PathBuf| {
            [config::FILE_NAME, secrets::FILE_NAME, lock::FILE_NAME]
                .iter()
                .any(|name| real.ends_with(name))
                || self
                    .0
                    .lock()
                    .expect("no panic while it is held")
                    .contains(&real)
        };
        match output.filter(|path| path.canonicalize().is_ok_and(is_source)) {
            Some(path) => Err(bad_input(
                format!("the output would replace {}", path.display()),
                "give `-o` another name",
            )),
            None => Ok(()),
        }
    }
}

/// Those that are known before the cluster file is read.
pub fn known(file: Option<&Path>, own_profiles: &[PathBuf]) -> Sources {
    let sources = Sources::default();
    let beside = file.into_iter().flat_map(|file| {
        [
            file.to_owned(),
            secrets::path_beside(file),
            lock::path_beside(file),
        ]
    });
    beside
        .chain(own_profiles.iter().cloned())
        .for_each(|path| sources.add(&path));
    sources
}
