//! Keeping a machine's files out of its user-data, which then holds only what it takes to fetch
//! them.

use anyhow::Result;
use serde_json::json;

use super::host::{cloud_config, extras, proxy};
use super::{Draft, Inputs, program};
use crate::base::assets;
use crate::base::values::Sha256;
use crate::base::yaml::Report;
use crate::catalog::profile::Format;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::plan::{File, Plan, Replacement};

/// Where `render --all` puts the payloads, beside a folder for each node.
pub const FOLDER: &str = "payload";
const UNIT: &str = "cozybake@payload.service";

/// Where one machine finds its payload.
pub struct Source {
    pub url: String,
    pub sha256: Sha256,
    pub needs_role: bool,
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let (settings, provider) = (&cluster.config.payload, cluster.config.provider);
    if settings.bucket == Some(true) && !provider.supports_bucket() {
        report.error(
            "payload.bucket",
            format!("no bucket is made on `{provider}`"),
            "set `payload.url` instead",
        );
    }
    let Some(url) = &settings.url else { return };
    if settings.bucket == Some(true) {
        report.error(
            "payload.bucket",
            "the payloads cannot be both in a bucket and at `url`",
            "keep one of the two",
        );
    }
    if url.is_s3() && provider != Provider::Aws {
        let hint = "set `provider: aws`, or use an https:// URL";
        report.error(
            "payload.url",
            "only an instance on AWS has a role that can read `s3://`",
            hint,
        );
    }
    if url.starts_with("http://") {
        report.warn(
            "payload.url",
            "the cluster's secrets would cross the network unencrypted",
            "use https://",
        );
    }
    for machine in &cluster.machines {
        if machine.name.as_str() == FOLDER {
            report.error(
                format!("{}.name", machine.at),
                "the folder of payloads has this name",
                "choose another",
            );
        }
        if machine.profile.format == Format::Ignition && machine.static_network.is_some() {
            let message = format!(
                "Ignition fetches the payload of `{}` before its static network is up",
                machine.name
            );
            report.warn(
                &machine.at,
                message,
                "give it DHCP for its first boot, or boot it from `cozybake iso`",
            );
        }
    }
}

/// Takes the user's files that their cloud-config names out of the plan. They stay in user-data, as
/// cloud-init runs its commands before the payload arrives.
pub fn take_files_of_cloud_config(machine: &Machine, plan: &mut Plan) -> Vec<(String, File)> {
    if machine.host.files.is_empty() || plan.cloud_config.is_empty() {
        return Vec::new();
    }
    let text = json!(plan.cloud_config).to_string();
    let named = machine
        .host
        .files
        .iter()
        .filter(|file| names_path(&text, &file.path));
    named
        .filter_map(|file| plan.files.remove_entry(file.path.as_str()))
        .collect()
}

/// Not as the start of a longer path.
fn names_path(text: &str, path: &str) -> bool {
    let continues_path =
        |character: char| character.is_alphanumeric() || "/._-".contains(character);
    text.match_indices(path)
        .any(|(start, _)| !text[start + path.len()..].starts_with(continues_path))
}

/// What goes into user-data in place of the machine's whole plan.
pub fn loader_plan(
    cluster: &Cluster,
    inputs: &Inputs,
    machine: &Machine,
    source: &Source,
) -> Result<Plan> {
    match machine.profile.format {
        Format::CloudInit => with_loader(Draft::new(cluster, inputs, machine), source),
        Format::Ignition => Ok(with_replacement(
            &Draft::new(cluster, inputs, machine),
            source,
        )),
    }
}

fn proxy_variables(cluster: &Cluster) -> Option<[(&'static str, String); 3]> {
    cluster
        .config
        .proxy
        .as_ref()
        .map(|settings| proxy::variables(settings, cluster))
}

fn with_loader(mut draft: Draft, source: &Source) -> Result<Plan> {
    let bin = &draft.machine.profile.bin_dir;
    draft.scripts.push("payload");
    if source.needs_role {
        draft.scripts.extend(["s3", "s3-role"]);
    }
    extras::add_trust_and_time(&mut draft)?;
    draft.env.add("BIN", bin);
    draft.env.add("PAYLOAD_URL", &source.url);
    draft.env.add("PAYLOAD_SHA256", &source.sha256);
    for (name, value) in proxy_variables(draft.cluster).into_iter().flatten() {
        draft.env.add(name, value);
    }
    // Under names of their own, so that the payload's files survive if cloud-init writes these
    // again.
    draft.plan.add_file(
        "/etc/cozybake/payload.env",
        File::private(draft.env.to_string()),
    )?;
    draft.plan.add_file(
        format!("{bin}/cozybake-loader"),
        program::loader(&draft.scripts),
    )?;
    draft.plan.add_unit(
        UNIT,
        assets::template("units/payload.service", json!({"bin": bin}))?,
    )?;
    draft.plan.enabled_units.push(UNIT.into());
    cloud_config::add(&mut draft)?;
    proxy::add_to_cloud_config(&mut draft);
    Ok(draft.plan)
}

fn with_replacement(draft: &Draft, source: &Source) -> Plan {
    let mut plan = Plan::new(Format::Ignition);
    plan.ignition.replacement = Some(Replacement {
        url: source.url.clone(),
        sha256: source.sha256.to_string(),
        proxy: proxy_variables(draft.cluster).map(|variables| variables.map(|(_, value)| value)),
        certificates: extras::certificates_of(draft),
    });
    plan
}
