//! The user's edits and additions to a module must agree with it on whether there is a bucket.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::bucket;
use crate::base::findings::{Findings, bad_input};
use crate::base::input;
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;

const USER_DATA: &str = "local.user_data_base64";
const PROFILES: &str = "local.instance_profiles";

/// For a file of the module that is kept because the user has edited it.
pub fn check_kept(cluster: &Cluster, folder: &Path, name: &str, has_bucket: bool) -> Result<()> {
    let has_groups = cluster.machines.iter().any(|machine| machine.is_group);
    let needed: &[&str] = match (cluster.config.provider, name) {
        (_, bucket::FILE) => &["local.payload_files"],
        (Provider::Aws, "main.tf") => &[USER_DATA, PROFILES],
        (Provider::Aws, "groups.tf") if has_groups => &[USER_DATA, PROFILES],
        (Provider::Oci, "main.tf") => &[USER_DATA],
        _ => return Ok(()),
    };
    let path = folder.join(name);
    let code = code_of(&path)?;
    for reference in needed {
        let fault = match (has_bucket, code.contains(reference)) {
            (true, false) => format!("does not use `{reference}`, so its machines could not fetch their payloads"),
            (false, true) => format!("uses `{reference}`, which exists only with the bucket"),
            _ => continue,
        };
        return Err(bad_input(
            format!("{}, which you have edited, {fault}", path.display()),
            format!(
                "move it away, run this again and redo your edits in the new file; or set `payload: {{bucket: {}}}`",
                !has_bucket
            ),
        ));
    }
    Ok(())
}

/// With a bucket, a node's file holds a placeholder, so a machine that is given it as it stands never boots.
/// `rewritten` are the files that are about to be replaced.
pub fn refuse_direct_use(folder: &Path, rewritten: &[&str]) -> Result<()> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        let is_module_file = path.is_file() && path.extension().is_some_and(|ending| ending == "tf");
        if !is_module_file || path.ends_with(bucket::FILE) || rewritten.iter().any(|name| path.ends_with(name)) {
            continue;
        }
        if code_of(&path)?.lines().any(reads_a_nodes_file) {
            return Err(bad_input(
                format!("{} reads a node's file, which does not hold the address of the bucket", path.display()),
                format!("use `{USER_DATA}[NAME]` there, or set `payload: {{bucket: false}}`"),
            ));
        }
    }
    Ok(())
}

fn reads_a_nodes_file(line: &str) -> bool {
    let argument = line.split_once("filebase64(").or(line.split_once("file("));
    argument.is_some_and(|(_, argument)| argument.contains(".user_data") || argument.contains("nodes/"))
}

/// Without the lines that are comments.
fn code_of(path: &Path) -> Result<String> {
    let text = input::read_text(path).map_err(Findings::from)?;
    Ok(text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(['#', '/'])).collect())
}
