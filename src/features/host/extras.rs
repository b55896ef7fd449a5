//! What a site adds to its hosts: certificates, time servers, sysctls and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::taken_paths::{self, TakenPaths};
use crate::base::findings::Refusal;
use crate::base::input;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::host::ExtraFile;
use crate::features::draft::Draft;
use crate::plan::{Content, File};

/// The files that `host` sections name, by the name used.
#[derive(Default)]
pub struct HostFiles {
    certificates: BTreeMap<PathBuf, Vec<Arc<Content>>>,
    sources: BTreeMap<PathBuf, Arc<Content>>,
}

pub fn read(cluster: &Cluster, report: &mut Report) -> HostFiles {
    let mut inputs = HostFiles::default();
    let shared = &cluster.config.host;
    inputs.read_certificates(cluster, "host", &shared.ca_certificates, report);
    inputs.read_sources(cluster, "host", &shared.files, report);
    for machine in &cluster.machines {
        // A machine's lists start with the cluster's.
        let (at, host) = (format!("{}.host", machine.at), &machine.host);
        inputs.read_certificates(
            cluster,
            &at,
            &host.ca_certificates[shared.ca_certificates.len()..],
            report,
        );
        inputs.read_sources(cluster, &at, &host.files[shared.files.len()..], report);
        if machine.profile.ca_trust.is_none() && !host.ca_certificates.is_empty() {
            let message = format!(
                "the profile `{}` does not say where certificates go",
                machine.profile.name
            );
            report.error(
                cluster.origin_of(machine, "host.ca_certificates"),
                message,
                "give it `ca_trust`",
            );
        }
    }
    inputs
}

impl HostFiles {
    fn read_certificates(
        &mut self,
        cluster: &Cluster,
        section: &str,
        names: &[PathBuf],
        report: &mut Report,
    ) {
        for (index, named) in names.iter().enumerate() {
            self.certificates.entry(named.clone()).or_insert_with(|| {
                let at = format!("{section}.ca_certificates.{index}");
                report
                    .accept(at, certificates(&cluster.path_of(named)))
                    .unwrap_or_default()
            });
        }
    }

    fn read_sources(
        &mut self,
        cluster: &Cluster,
        section: &str,
        files: &[ExtraFile],
        report: &mut Report,
    ) {
        for (index, file) in files.iter().enumerate() {
            let at = format!("{section}.files.{index}");
            match (&file.content, &file.source) {
                (Some(text), None) => taken_paths::check_for_installer(cluster, text, &at, report),
                (None, Some(named)) => {
                    self.sources.entry(named.clone()).or_insert_with(|| {
                        let bytes = report.accept(&at, input::read_bytes(&cluster.path_of(named)));
                        let bytes = bytes.unwrap_or_default();
                        let text = str::from_utf8(&bytes).unwrap_or_default();
                        taken_paths::check_for_installer(cluster, text, &at, report);
                        Content::new(bytes)
                    });
                }
                _ => report.error(
                    at,
                    "a file needs either `content` or `source`",
                    "give exactly one of them",
                ),
            }
        }
    }
}

/// One to a file, as Debian's tool wants them.
fn certificates(path: &Path) -> Result<Vec<Arc<Content>>, Refusal> {
    let blocks = pem::parse_many(input::read_text(path)?).unwrap_or_default();
    if blocks.is_empty() || blocks.iter().any(|block| block.tag() != "CERTIFICATE") {
        return Err(Refusal::new(
            format!(
                "{} must hold PEM certificates and nothing else",
                path.display()
            ),
            "leave out private keys, and convert DER with `openssl x509 -inform der`",
        ));
    }
    let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    Ok(blocks
        .iter()
        .map(|block| Content::new(pem::encode_config(block, unix)))
        .collect())
}

pub fn add(draft: &mut Draft) -> Result<()> {
    draft.env.extend(
        "EXTRA_SYSCTLS",
        draft
            .machine
            .host
            .sysctls
            .iter()
            .map(|(key, value)| format!("{key}={value}")),
    );
    add_trust_and_time(draft)
}

pub fn certificates_of(draft: &Draft) -> Vec<Arc<Content>> {
    let by_name = &draft.inputs.extras.certificates;
    draft
        .machine
        .host
        .ca_certificates
        .iter()
        .flat_map(|named| &by_name[named])
        .cloned()
        .collect()
}

/// What has to be right before the first download.
pub fn add_trust_and_time(draft: &mut Draft) -> Result<()> {
    add_trust(draft)?;
    let servers = &draft.machine.host.ntp_servers;
    if !servers.is_empty() {
        draft.scripts.push("ntp");
        draft.env.extend("NTP_SERVERS", servers);
    }
    Ok(())
}

pub(super) fn add_trust(draft: &mut Draft) -> Result<()> {
    let certificates = certificates_of(draft);
    let Draft {
        machine,
        plan,
        env,
        scripts,
        ..
    } = draft;
    if let Some(trust) = &machine.profile.ca_trust
        && !certificates.is_empty()
    {
        scripts.push("certificates");
        env.extend("UPDATE_TRUST", &trust.update);
        for (index, content) in certificates.into_iter().enumerate() {
            plan.add_file(
                format!("{}/cozybake-{index}.crt", trust.dir),
                File {
                    content,
                    ..File::public("")
                },
            )?;
        }
    }
    Ok(())
}

/// Last of all, so that a clash with any of ours is blamed on the user's entry.
pub fn add_files(
    Draft {
        cluster,
        inputs,
        machine,
        plan,
        ..
    }: &mut Draft,
) -> Result<()> {
    if machine.host.files.is_empty() {
        return Ok(());
    }
    let taken = TakenPaths::of(cluster, machine);
    for (index, extra) in machine.host.files.iter().enumerate() {
        let mut file = File::public(extra.content.as_deref().unwrap_or_default());
        file.content = extra
            .source
            .as_ref()
            .map_or(file.content, |named| inputs.extras.sources[named].clone());
        file.mode = extra
            .mode
            .as_ref()
            .map_or(Ok(file.mode), |mode| u32::from_str_radix(mode, 8))?;
        let mut added = plan.add_file(extra.path.as_str(), file);
        if let (Ok(()), Some(clash)) = (&added, taken.against_file(&extra.path)) {
            added = Err(clash.into());
        }
        added.map_err(|clash| {
            let at = match index.checked_sub(cluster.config.host.files.len()) {
                Some(own) => format!("{}.host.files.{own}", machine.at),
                None => format!("host.files.{index}"),
            };
            let mut report = Report::new(&cluster.document);
            for error in clash.errors() {
                report.error(&at, &error.message, &error.hint);
            }
            report.findings
        })?;
    }
    Ok(())
}
