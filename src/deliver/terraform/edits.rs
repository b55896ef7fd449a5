//! The user's edits and additions to a module must agree with it on whether there is a bucket.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::bucket;
use crate::base::findings::{Findings, Refusal, bad_input};
use crate::base::input;
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;

const USER_DATA: &str = "local.user_data_base64";
const PROFILES: &str = "local.instance_profiles";
const PAYLOAD_FILES: &str = "local.payload_files";
const REDO: &str = "move it away, run this again, and redo your edits";

/// Reads every `.tf` file of the folder but those that are about to go.
pub fn check(
    cluster: &Cluster,
    folder: &Path,
    replaced_or_removed: &[&str],
    uses_bucket: bool,
) -> Result<()> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.retain(|name| {
        name.ends_with(".tf")
            && !replaced_or_removed.contains(&name.as_str())
            && folder.join(name).is_file()
    });
    names.sort();
    for name in names {
        let path = folder.join(&name);
        let code = code_of(&path)?;
        let fault = if uses_bucket {
            fault_with_bucket(cluster, &name, &code)
        } else {
            fault_without_bucket(&code)
        };
        if let Some(Refusal { message, hint }) = fault {
            let hint = format!("{hint}; or set `payload: {{bucket: {}}}`", !uses_bucket);
            return Err(bad_input(format!("{} {message}", path.display()), hint));
        }
    }
    Ok(())
}

fn fault_with_bucket(cluster: &Cluster, name: &str, code: &str) -> Option<Refusal> {
    let has_groups = cluster.machines.iter().any(|machine| machine.is_group);
    let needed: &[&str] = match (cluster.config.provider, name) {
        (_, bucket::FILE) => &[PAYLOAD_FILES],
        (Provider::Aws, "main.tf") => &[USER_DATA, PROFILES],
        (Provider::Aws, "groups.tf") if has_groups => &[USER_DATA, PROFILES],
        (Provider::Oci, "main.tf") => &[USER_DATA],
        _ => &[],
    };
    if let Some(missing) = needed.iter().find(|reference| !code.contains(**reference)) {
        let message = format!(
            "is edited and does not use `{missing}`, so machines could not fetch their payloads"
        );
        return Some(Refusal::new(message, REDO));
    }
    if name.ends_with("override.tf")
        && code.contains("iam_instance_profile")
        && !code.contains(PROFILES)
    {
        let message = "gives machines an instance profile that the bucket would not admit";
        return Some(Refusal::new(
            message,
            "name it in the variable `instance_profiles` instead",
        ));
    }
    // The one fills the address in, and the other makes no machine.
    let is_exempt = name == bucket::FILE || name == "groups.tf" && !has_groups;
    if !is_exempt && code.lines().any(reads_a_nodes_file) {
        let message = "reads a node's file, which does not hold the address of the bucket";
        return Some(Refusal::new(
            message,
            format!("use `{USER_DATA}[NAME]` there"),
        ));
    }
    None
}

fn fault_without_bucket(code: &str) -> Option<Refusal> {
    let used = [USER_DATA, PROFILES, PAYLOAD_FILES]
        .into_iter()
        .find(|reference| code.contains(reference))?;
    Some(Refusal::new(
        format!("uses `{used}`, which exists only with the bucket"),
        REDO,
    ))
}

fn reads_a_nodes_file(line: &str) -> bool {
    let names_path = line.contains("nodes/")
        && ["user-data", "config.ign"]
            .iter()
            .any(|file| line.contains(file));
    let argument = line.split_once("filebase64(").or(line.split_once("file("));
    names_path
        || argument.is_some_and(|(_, argument)| {
            argument.contains(".user_data") || argument.contains("nodes/")
        })
}

/// Without the lines that are comments.
fn code_of(path: &Path) -> Result<String> {
    let text = input::read_text(path).map_err(Findings::from)?;
    Ok(text
        .split_inclusive('\n')
        .filter(|line| !line.trim_start().starts_with(['#', '/']))
        .collect())
}
