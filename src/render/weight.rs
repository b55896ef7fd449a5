//! Where the bytes of a file go, for the error that says it is too large.

use std::cmp::Reverse;

use crate::plan::{Plan, gzip};
use crate::yaml;

const MAX_ROWS: usize = 6;

/// A line for each of the largest parts, and one for the rest.
pub(super) fn table(plan: &Plan) -> String {
    let mut parts = Vec::new();
    for (path, file) in &plan.files {
        parts.push((file.content.gzipped().len(), path.as_str()));
    }
    if !plan.ssh_keys.is_empty() {
        parts.push((gzip(plan.ssh_keys.concat().as_bytes()).len(), "the SSH keys"));
    }
    if !plan.cloud_config.is_empty() {
        parts.push((gzip(yaml::to_string(&plan.cloud_config).as_bytes()).len(), "your cloud-config"));
    }
    for config in &plan.ignition.merged {
        parts.push((config.gzipped().len(), "your Ignition config"));
    }
    parts.sort_by_key(|(size, _)| Reverse(*size));

    let rest = parts.split_off(MAX_ROWS.min(parts.len()));
    let mut table = String::from("  compressed one by one, its parts take:");
    for (size, name) in parts {
        table += &format!("\n{size:>11}  {name}");
    }
    if !rest.is_empty() {
        let size: usize = rest.iter().map(|(size, _)| size).sum();
        table += &format!("\n{size:>11}  {} smaller parts", rest.len());
    }
    table
}
