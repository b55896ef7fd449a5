//! The files that stand beside a cluster file. A folder's first cluster has `cozybake.lock` and its
//! like. Any other has them under its own name, such as `staging.lock` for `staging.yaml`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::yaml::Document;
use crate::base::{input, output};

#[derive(Clone, Copy, strum::Display)]
pub enum Companion {
    #[strum(to_string = "secrets.yaml")]
    Secrets,
    #[strum(to_string = "lock")]
    Lock,
    /// Which machines `serve` has installed.
    #[strum(to_string = "installed.json")]
    State,
    #[strum(to_string = "dnsmasq.conf")]
    Dnsmasq,
}

impl Companion {
    /// The secrets decide for all: they are the one file that every cluster has.
    pub fn path(self, cluster_file: &Path) -> PathBuf {
        if has_own_secrets(cluster_file) || self.is_second_without_secrets(cluster_file) {
            self.own_path(cluster_file)
        } else {
            self.first_path(cluster_file)
        }
    }

    /// Where the secrets are kept elsewhere, the other files must tell.
    fn is_second_without_secrets(self, cluster_file: &Path) -> bool {
        if matches!(self, Self::Secrets) {
            return false;
        }
        let first = cluster_file.with_file_name(super::FILE_NAME);
        let has_first = first.exists() && !is_same_file(&first, cluster_file);
        self.own_path(cluster_file).exists()
            || has_first && !Self::Secrets.first_path(cluster_file).exists()
    }

    pub fn first_path(self, cluster_file: &Path) -> PathBuf {
        cluster_file.with_file_name(format!("cozybake.{self}"))
    }

    pub fn own_path(self, cluster_file: &Path) -> PathBuf {
        if has_yaml_ending(cluster_file) {
            cluster_file.with_extension(self.to_string())
        } else {
            cluster_file.with_added_extension(self.to_string())
        }
    }
}

fn has_own_secrets(cluster_file: &Path) -> bool {
    let own = Companion::Secrets.own_path(cluster_file);
    own != Companion::Secrets.first_path(cluster_file) && own.symlink_metadata().is_ok()
}

fn has_yaml_ending(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}

pub fn is_cluster_file(path: &Path) -> bool {
    if !has_yaml_ending(path) || !path.is_file() {
        return false;
    }
    let Ok(text) = input::read_text(path) else {
        return false;
    };
    // Looked for first, as a folder may hold many large manifests.
    if !text.contains("distro") {
        return false;
    }
    Document::parse(None, &text).is_ok_and(|document| {
        document.root.get("distro").is_some() || document.root.at("nodes.0.distro").is_some()
    })
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other
        || one
            .canonicalize()
            .is_ok_and(|real| other.canonicalize().is_ok_and(|other| other == real))
}

/// The folder's other cluster files that would read `cozybake.secrets.yaml`, by name.
pub fn rivals(cluster_file: &Path) -> Vec<PathBuf> {
    let mut rivals = Vec::new();
    let entries = fs::read_dir(output::folder_of(cluster_file));
    for entry in entries.into_iter().flatten().flatten() {
        let path = cluster_file.with_file_name(entry.file_name());
        if is_cluster_file(&path) && !has_own_secrets(&path) && !is_same_file(&path, cluster_file) {
            rivals.push(path);
        }
    }
    rivals.sort();
    rivals
}
