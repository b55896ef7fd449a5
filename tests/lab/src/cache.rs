//! Things that are slow to build, kept outside the work tree and named after the recipe and inputs
//! that made them.

use crate::shell::Run;
use sha2::{Digest, Sha256};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Shared by every checkout on the machine. `tests/lab/run` installs its tools here too.
pub const CACHE: &str = "/var/cache/cozybake-lab";

/// A path under `tests/lab`.
pub fn lab_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A script in `tests/lab/recipes` that fills the folder `$OUT`, and may use `$SCRATCH` and mount
/// what it likes.
pub struct Recipe {
    name: &'static str,
    args: Vec<OsString>,
    digest: Sha256,
    online: bool,
}

impl Recipe {
    pub fn new(name: &'static str) -> Self {
        let mut digest = Sha256::new();
        hash_tree(&mut digest, &lab_file("recipes").join(name));
        Self {
            name,
            args: Vec::new(),
            digest,
            online: false,
        }
    }

    /// An argument that stands for itself: a word, or the result of another recipe.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.digest.update(arg.as_ref().as_encoded_bytes());
        self.digest.update([0]);
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// A file or folder whose content decides whether to build again.
    pub fn source(mut self, path: PathBuf) -> Self {
        hash_tree(&mut self.digest, &path);
        self.args.push(path.into());
        self
    }

    /// An argument whose change is no reason to build again.
    pub fn unkeyed(mut self, path: &Path) -> Self {
        self.args.push(path.into());
        self
    }

    /// Lets the recipe reach Debian's archive. Others run with no network.
    pub fn online(mut self) -> Self {
        self.online = true;
        self
    }

    /// Returns the finished folder, building it first if nobody has.
    pub fn build(self) -> PathBuf {
        let key = hex::encode(&self.digest.finalize()[..6]);
        let done = Path::new(CACHE).join(format!("built/{}-{key}", self.name));
        fs::create_dir_all(done.parent().unwrap()).unwrap();
        let lock = File::create(done.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        if done.exists() {
            return done;
        }
        let partial = done.with_extension("partial");
        if partial.exists() {
            fs::remove_dir_all(&partial).unwrap();
        }
        let (out, scratch) = (partial.join("out"), partial.join("scratch"));
        fs::create_dir_all(&out).unwrap();
        fs::create_dir_all(&scratch).unwrap();
        let mut namespaces = vec!["--mount"];
        if !self.online {
            namespaces.push("--net");
        }
        Command::new("unshare")
            .args(namespaces)
            .arg(lab_file("recipes").join(self.name))
            .args(&self.args)
            .env("PATH", crate::lab::tool_path())
            .env("OUT", &out)
            .env("SCRATCH", &scratch)
            .run();
        fs::rename(&out, &done).unwrap();
        fs::remove_dir_all(&partial).unwrap();
        done
    }
}

fn hash_tree(digest: &mut Sha256, path: &Path) {
    if !path.is_dir() {
        return digest.update(
            fs::read(path).unwrap_or_else(|error| panic!("reading {}: {error}", path.display())),
        );
    }
    let mut entries: Vec<_> = fs::read_dir(path)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    entries.sort();
    for name in entries {
        digest.update(name.as_encoded_bytes());
        hash_tree(digest, &path.join(name));
    }
}
