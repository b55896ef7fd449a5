//! The error for a file that does not fit: where its bytes go.

use std::cmp::Reverse;

use crate::base::findings::bad_input;
use crate::base::gzip::gzip;
use crate::base::yaml;
use crate::catalog::provider::Limit;
use crate::plan::Plan;

const MAX_ROWS: usize = 6;

pub fn error(name: &str, size: usize, limit: Limit, plan: &Plan, hint: &str) -> anyhow::Error {
    let Limit {
        provider,
        bytes,
        rule,
        ..
    } = limit;
    let message = format!(
        "the file for `{name}` is {size} bytes at its smallest, and provider `{provider}` has room for {bytes} ({rule})\n{}",
        table(&plan.shortest())
    );
    bad_input(message, hint)
}

/// A line for each of the largest parts, and one for the rest.
fn table(plan: &Plan) -> String {
    let mut parts = Vec::new();
    for (path, file) in &plan.files {
        parts.push((file.content.gzipped().len(), path.as_str()));
    }
    if !plan.ssh_keys.is_empty() {
        parts.push((
            gzip(plan.ssh_keys.concat().as_bytes()).len(),
            "the SSH keys",
        ));
    }
    if !plan.cloud_config.is_empty() {
        parts.push((
            gzip(yaml::to_string(&plan.cloud_config).as_bytes()).len(),
            "your cloud-config",
        ));
    }
    for config in &plan.ignition.merged {
        parts.push((config.gzipped().len(), "your Ignition config"));
    }
    for certificate in plan
        .ignition
        .replacement
        .iter()
        .flat_map(|replacement| &replacement.certificates)
    {
        parts.push((certificate.gzipped().len(), "a CA certificate"));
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
