//! Whether a file is cozybake's to replace. The user typed the name of a folder at most, so the
//! file may be theirs.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;

use super::media::read;
use super::read_back;
use crate::base::findings::bad_input;
use crate::base::input;
use crate::base::yaml::{Document, Node};
use crate::cluster::Cluster;

/// The configs on our media hold one each: a seed's, the answers with the disk script in them,
/// Debian's, and a live installer's.
const MEDIUM_MARKS: [&str; 4] = [
    "bin/cozybake-node",
    "cozybake: nothing is installed",
    "/dev/cozybake-no-disk",
    "cozybake-coreos-disk",
];

/// The kinds of output, each of which is recognised in its own way.
pub enum Output<'a> {
    /// By its place in the list that its folder keeps.
    InFolder { is_listed: bool },
    /// By its first line, which starts with this.
    Headed(&'a str),
    /// By the config on it.
    Medium,
    /// By its first line, and by the authority that tells two clusters of one name apart.
    Kubeconfig { header: &'a str, authority: &'a str },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// There is nothing to lose.
    Nobody,
    Cozybake,
    User,
}

pub fn owner(path: &Path, output: Output) -> Owner {
    let is_ours = match output {
        Output::InFolder { .. } if is_free(path) => return Owner::Nobody,
        // We make no links, and what one leads to is outside the folder.
        Output::InFolder { .. } | Output::Headed(_) | Output::Medium if path.is_symlink() => false,
        Output::InFolder { is_listed } => is_listed && path.is_file(),
        Output::Headed(_) if !path.is_file() => return Owner::Nobody,
        Output::Headed(header) => {
            input::read_bytes(path).is_ok_and(|bytes| bytes.starts_with(header.as_bytes()))
        }
        Output::Medium if !path.exists() => return Owner::Nobody,
        Output::Medium => is_our_medium(path),
        Output::Kubeconfig { .. } if !has_content(path) => return Owner::Nobody,
        Output::Kubeconfig { header, authority } => is_our_kubeconfig(path, header, authority),
    };
    if is_ours {
        Owner::Cozybake
    } else {
        Owner::User
    }
}

/// An error, unless `path` may be written.
pub fn claim(cluster: &Cluster, path: &Path, output: Output) -> Result<()> {
    cluster.sources.protect(Some(path))?;
    let is_medium = matches!(output, Output::Medium);
    match owner(path, output) {
        Owner::User => Err(in_the_way(path)),
        Owner::Cozybake if is_medium && is_of_another_cluster(cluster, path) => Err(bad_input(
            format!("{} is the medium of another cluster", path.display()),
            "remove it, or give `-o` another folder",
        )),
        _ => Ok(()),
    }
}

fn is_of_another_cluster(cluster: &Cluster, medium: &Path) -> bool {
    let theirs = read_back::open(medium)
        .ok()
        .and_then(|contents| contents.cluster());
    theirs.is_some() && theirs != cluster.secrets.as_ref().map(|secrets| secrets.ca_hash())
}

pub fn in_the_way(path: &Path) -> anyhow::Error {
    let message = format!(
        "{} is in the way, and cozybake did not write it",
        path.display()
    );
    bad_input(message, "move it away, or give `-o` another folder")
}

/// Not so where a link is in its place, or a file in that of its folder.
fn is_free(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

fn has_content(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| found.is_file() && found.len() > 0)
}

fn is_our_medium(path: &Path) -> bool {
    let Some(filesystem) = read::filesystem(path) else {
        return false;
    };
    let Ok((_, files)) = read::files(path, filesystem) else {
        return false;
    };
    let configs = files
        .iter()
        .filter(|file| read::is_config(&file.path))
        .filter_map(|file| file.bytes.as_deref());
    configs
        .map(String::from_utf8_lossy)
        .any(|text| MEDIUM_MARKS.iter().any(|mark| text.contains(mark)))
}

/// One to which the user has added other clusters is theirs.
fn is_our_kubeconfig(path: &Path, header: &str, authority: &str) -> bool {
    let Ok(text) = input::read_text(path) else {
        return false;
    };
    let Ok(Document { root, .. }) = Document::parse(None, &text) else {
        return false;
    };
    text.starts_with(header)
        && root
            .at("clusters.0.cluster.certificate-authority-data")
            .and_then(Node::text)
            == Some(authority)
        && ["clusters.1", "users.1", "contexts.1"]
            .iter()
            .all(|more| root.at(more).is_none())
}
