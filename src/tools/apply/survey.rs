//! All that `apply` finds before it writes anything.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use ipnet::Ipv4Net;
use rayon::prelude::*;

use super::client::{Client, items, text};
use super::compare::{Difference, Verdict, compare};
use super::field::Field;
use super::history::History;
use super::left_over;
use super::needs::Need;
use super::nodes::Nodes;
use super::upgrade::Release;
use super::wanted::{Platform, Wanted};
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::engine;
use crate::features::platform::cozystack::release_name;
use crate::pipeline::Project;

/// The requests mostly wait for the network.
const REQUESTS_AT_ONCE: usize = 8;

pub struct Survey<'a> {
    pub history: History<'a>,
    /// The listed servers that have yet to join.
    pub joiners: Vec<&'a Machine>,
    pub objects: Vec<(Wanted, Difference)>,
    pub left_over: Vec<String>,
    /// By node.
    pub remarks: Vec<(String, String)>,
    /// What is left to Helm.
    pub advice: String,
    /// The settings that differ, though no cluster can change them.
    pub never: Vec<&'static str>,
}

impl<'a> Survey<'a> {
    pub fn take(client: &Client, project: &'a Project) -> Result<Self> {
        let (nodes, release) = (
            Nodes::read(client, project)?,
            Release::read(client, project)?,
        );
        let mut report = Report::new(&project.document);
        nodes.check(project, &mut report);
        let mut never = check_api(client, project, &mut report)?;
        if let Some(release) = &release {
            release.check(project, &mut report);
        }
        report.findings.into_result()?;

        let secrets = project
            .secrets
            .as_ref()
            .expect("a cluster file has secrets");
        let mut history = History::read(client, secrets)?;
        let first = nodes.named(&project.founder().name);
        let first_address = first.and_then(|node| Some(node.address?.to_string()));
        let platform = Platform::of(project, client, &first_address.unwrap_or_default())?;
        let left_over = left_over::find(client, &mut history, &platform.objects)?;
        let mut objects = compare_all(client, &history, platform.objects)?;
        withhold_untimely(client, project, &nodes, &mut objects)?;
        for (_, verdict) in objects.iter_mut().flat_map(|(_, found)| found.verdicts()) {
            if let Verdict::Never(setting) = verdict {
                never.push(*setting);
            }
        }
        never.sort();
        never.dedup();

        let advice = match release {
            Some(release) => release.advice(project, &platform.installer_values),
            None => format!(
                "There is no Helm release `{}`, so Cozystack's version was not compared.\n",
                release_name(project)
            ),
        };
        Ok(Self {
            history,
            joiners: nodes.joiners(project),
            objects,
            left_over,
            remarks: nodes.remarks(project)?,
            advice,
            never,
        })
    }

    pub fn has_work(&self) -> bool {
        !self.joiners.is_empty() || self.objects.iter().any(|(_, found)| found.has_work())
    }

    /// Each change that would undo an edit, by the name that `--overwrite` takes.
    pub fn edits(&mut self) -> Vec<(String, &mut Verdict)> {
        let mut edits = Vec::new();
        for (wanted, difference) in &mut self.objects {
            for (field, verdict) in difference.verdicts() {
                if let Verdict::Edited(_) = verdict {
                    edits.push((name_of(wanted, field), verdict));
                }
            }
        }
        edits
    }
}

pub fn name_of(wanted: &Wanted, field: Option<&Field>) -> String {
    match field {
        Some(field) => format!("{}:{field}", wanted.title),
        None => wanted.title.clone(),
    }
}

fn compare_all(
    client: &Client,
    history: &History,
    all: Vec<Wanted>,
) -> Result<Vec<(Wanted, Difference)>> {
    let one = |wanted: Wanted| {
        let difference = compare(client, history, &wanted)
            .with_context(|| format!("comparing {}", wanted.title))?;
        Ok((wanted, difference))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(REQUESTS_AT_ONCE);
    pool.build()?
        .install(|| all.into_par_iter().map(one).collect())
}

fn withhold_untimely(
    client: &Client,
    project: &Project,
    nodes: &Nodes,
    objects: &mut [(Wanted, Difference)],
) -> Result<()> {
    for (wanted, difference) in objects {
        for (field, verdict) in difference.verdicts() {
            if let Some(need) = Need::of(project, wanted, field)
                && let Some(obstacle) = need.obstacle(client, project, nodes)?
            {
                *verdict = Verdict::Withheld(obstacle);
            }
        }
    }
    Ok(())
}

/// Returns the ranges that Kubernetes itself shows to be others. With another port, every address
/// that `apply` would write is wrong.
fn check_api(client: &Client, cluster: &Cluster, report: &mut Report) -> Result<Vec<&'static str>> {
    let (config, mut never) = (&cluster.config, Vec::new());
    let service = client.get("/api/v1/namespaces/default/services/kubernetes")?;
    let spec = &service.unwrap_or_default()["spec"];
    let ports = [
        Some(config.api.port()),
        engine::of(config).facts().local_api_port,
    ];
    let target = items(&spec["ports"]).first();
    if let Some(port) = target.and_then(|port| port["targetPort"].as_u64())
        && !ports.contains(&u16::try_from(port).ok())
    {
        let message = "the servers listen on another port, which can never change";
        report.error(
            "api.port",
            message,
            "write the port that the cluster was made with",
        );
    }
    if let Ok(address) = text(&spec["clusterIP"]).parse::<Ipv4Addr>()
        && !config.network.service_cidr.contains(&address)
    {
        never.push("network.service_cidr");
    }
    let first = client.get(&format!("/api/v1/nodes/{}", cluster.founder().name))?;
    if let Ok(range) = text(&first.unwrap_or_default()["spec"]["podCIDR"]).parse::<Ipv4Net>()
        && !config.network.pod_cidr.contains(&range)
    {
        never.push("network.pod_cidr");
    }
    Ok(never)
}
