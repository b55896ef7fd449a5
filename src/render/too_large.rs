//! The error for a file that does not fit: where its bytes go, and what to do about it.

use std::cmp::Reverse;

use crate::base::findings::bad_input;
use crate::base::yaml;
use crate::catalog::profile::Format;
use crate::catalog::provider::Limit;
use crate::cluster::{Cluster, Machine};
use crate::plan::{Plan, gzip};

const MAX_ROWS: usize = 6;

pub(super) fn error(name: &str, size: usize, limit: Limit, plan: &Plan, hint: &str) -> anyhow::Error {
    let Limit { provider, bytes, rule, .. } = limit;
    let message = format!(
        "the file for `{name}` is {size} bytes at its smallest, and provider `{provider}` has room for {bytes} ({rule})\n{}",
        table(plan)
    );
    bad_input(message, hint)
}

pub(super) fn remedy(cluster: &Cluster, machine: &Machine, has_payload: bool) -> &'static str {
    match (has_payload, machine.profile.format) {
        (true, Format::CloudInit) => {
            "move large files from your cloud-config to `host.files`, which travel in the payload, or list fewer keys and CAs"
        }
        (true, Format::Ignition) => "list fewer `host.ca_certificates`",
        _ if cluster.secrets.is_none() => "give fewer keys, or run `cozybake init` and set `payload.url` in its file",
        (false, Format::Ignition) if machine.static_network.is_some() => {
            "boot it from `cozybake iso`, which has no limit"
        }
        _ if cluster.config.provider.has_bucket() => {
            "set `payload: {bucket: true}` and launch with `cozybake terraform`, or set `payload: {url: ...}` to a \
             web server of yours; see docs/payloads.md"
        }
        _ => "set `payload: {url: ...}` to a web server of yours, which lifts the limit; see docs/payloads.md",
    }
}

/// A line for each of the largest parts, and one for the rest.
fn table(plan: &Plan) -> String {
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
    for certificate in plan.ignition.replacement.iter().flat_map(|replacement| &replacement.certificates) {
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
