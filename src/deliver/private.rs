//! Keeps output that holds a cluster's secrets from other users and from git. Call these before
//! writing, so that no interruption comes in between.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use crate::base::{gitignore, output};
use crate::cluster::Cluster;

/// For `-o FILE`, or for stdout without one.
pub fn file(cluster: &Cluster, path: Option<&Path>) -> Result<()> {
    if cluster.secrets.is_none() {
        return Ok(());
    }
    if let Some(path) = output::prepare_for_secrets(path)? {
        in_folder(cluster, output::folder_of(&path), path.file_name());
    }
    Ok(())
}

/// For files and folders of these names. The cluster file's folder may become a repository later.
pub fn in_folder(
    cluster: &Cluster,
    folder: &Path,
    names: impl IntoIterator<Item = impl AsRef<OsStr>>,
) {
    if cluster.secrets.is_none() {
        return;
    }
    let cluster_file = cluster.file.as_deref().unwrap_or(Path::new(""));
    let (Ok(project), Ok(real)) = (
        output::folder_of(cluster_file).canonicalize(),
        folder.canonicalize(),
    ) else {
        return;
    };
    if real.starts_with(project) || gitignore::is_in_work_tree(folder) {
        gitignore::add(folder, names);
    }
}
