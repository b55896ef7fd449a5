//! What a site adds to its hosts: certificates, time servers, sysctls and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{Draft, host};
use crate::cluster::Cluster;
use crate::findings::Refusal;
use crate::input;
use crate::plan::{Content, File};
use crate::yaml::Report;

/// The files that `host` sections name, by the name used.
#[derive(Default)]
pub struct Inputs {
    certificates: BTreeMap<PathBuf, Vec<Arc<Content>>>,
    sources: BTreeMap<PathBuf, Arc<Content>>,
}

pub(super) fn read(cluster: &Cluster, report: &mut Report) -> Inputs {
    let mut inputs = Inputs::default();
    let of_machines = cluster.machines.iter().map(|machine| (machine.at.as_str(), &machine.host));
    for (owner, host) in [("", &cluster.config.host)].into_iter().chain(of_machines) {
        let at = |key: &str, index: usize| format!("{owner}.host.{key}.{index}").trim_start_matches('.').to_owned();
        for (index, named) in host.ca_certificates.iter().enumerate() {
            inputs.certificates.entry(named.clone()).or_insert_with(|| {
                report.accept(at("ca_certificates", index), certificates(&cluster.path_of(named))).unwrap_or_default()
            });
        }
        for (index, file) in host.files.iter().enumerate() {
            match (&file.content, &file.source) {
                (Some(_), None) => {}
                (None, Some(named)) => drop(inputs.sources.entry(named.clone()).or_insert_with(|| {
                    Content::new(
                        report
                            .accept(at("files", index), input::read_bytes(&cluster.path_of(named)))
                            .unwrap_or_default(),
                    )
                })),
                _ => report.error(
                    at("files", index),
                    "a file needs either `content` or `source`",
                    "give exactly one of them",
                ),
            }
        }
    }
    for machine in cluster.machines.iter().filter(|machine| machine.profile.ca_trust.is_none()) {
        if !machine.host.ca_certificates.is_empty() || !cluster.config.host.ca_certificates.is_empty() {
            let message = format!("the profile `{}` does not say where certificates go", machine.profile.name);
            report.error(host::path_of(cluster, machine, "ca_certificates"), message, "give it `ca_trust`");
        }
    }
    inputs
}

/// One to a file, as Debian's tool wants them.
fn certificates(path: &Path) -> Result<Vec<Arc<Content>>, Refusal> {
    let blocks = pem::parse_many(input::read_text(path)?).unwrap_or_default();
    if blocks.is_empty() || blocks.iter().any(|block| block.tag() != "CERTIFICATE") {
        return Err(Refusal::new(
            format!("{} must hold PEM certificates and nothing else", path.display()),
            "leave out private keys, and convert DER with `openssl x509 -inform der`",
        ));
    }
    let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    Ok(blocks.iter().map(|block| Content::new(pem::encode_config(block, unix))).collect())
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    draft.env.extend("EXTRA_SYSCTLS", draft.host.sysctls.iter().map(|(key, value)| format!("{key}={value}")));
    add_trust_and_time(draft)
}

pub(super) fn certificates_of(draft: &Draft) -> Vec<Arc<Content>> {
    let by_name = &draft.cluster.inputs.site.certificates;
    draft.host.ca_certificates.iter().flat_map(|named| &by_name[named]).cloned().collect()
}

/// What has to be right before the first download.
pub(super) fn add_trust_and_time(draft: &mut Draft) -> Result<()> {
    let certificates = certificates_of(draft);
    let Draft { machine, host, plan, env, scripts, .. } = draft;
    if let Some(trust) = machine.profile.ca_trust.as_ref().filter(|_| !host.ca_certificates.is_empty()) {
        scripts.push("certificates");
        env.extend("UPDATE_TRUST", &trust.update);
        for (index, content) in certificates.into_iter().enumerate() {
            plan.add_file(format!("{}/cozybake-{index}.crt", trust.dir), File { content, ..File::public("") })?;
        }
    }
    if !host.ntp_servers.is_empty() {
        scripts.push("ntp");
        env.extend("NTP_SERVERS", &host.ntp_servers);
    }
    Ok(())
}

/// Last of all, so that a clash with any of ours is blamed on the user's entry.
pub(super) fn add_files(Draft { cluster, machine, host, plan, .. }: &mut Draft) -> Result<()> {
    for (index, extra) in host.files.iter().enumerate() {
        let mut file = File::public(extra.content.as_deref().unwrap_or_default());
        file.content = extra.source.as_ref().map_or(file.content, |named| cluster.inputs.site.sources[named].clone());
        file.mode = extra.mode.as_ref().map_or(Ok(file.mode), |mode| u32::from_str_radix(mode, 8))?;
        plan.add_file(extra.path.as_str(), file).map_err(|clash| {
            let at = match index.checked_sub(cluster.config.host.files.len()) {
                Some(own) => format!("{}.host.files.{own}", machine.at),
                None => format!("host.files.{index}"),
            };
            cluster.document.refuse(
                &at,
                clash.errors().map(|error| error.message.as_str()).collect::<String>(),
                "give this file another path",
            )
        })?;
    }
    Ok(())
}
