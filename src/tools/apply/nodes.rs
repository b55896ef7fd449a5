//! The running nodes against the cluster file: what must hold, who has yet to join, and what only a
//! rebuild can change.

use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;

use super::client::{self, Client, items, text};
use crate::base::values::Address;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::config::releases::Version;
use crate::engine;
use crate::features::aspects::Aspect;
use crate::features::platform::{satellites, storage};
use crate::features::{self, Without, stamp};
use crate::pipeline::Project;

pub struct Nodes {
    all: Vec<Node>,
    /// The names that Cilium counts among the cluster's, if it runs.
    known_to_cilium: Option<HashSet<String>>,
}

pub struct Node {
    pub name: String,
    pub address: Option<Ipv4Addr>,
    is_server: bool,
    labels: Value,
    version: String,
}

impl Node {
    fn new(cluster: &Cluster, mut object: Value) -> Self {
        let (label, value) = engine::of(&cluster.config).facts().server_label;
        let mut addresses = items(&object["status"]["addresses"]).iter();
        let internal = addresses.find(|address| address["type"] == "InternalIP");
        Self {
            name: client::name(&object).into(),
            address: internal.and_then(|found| text(&found["address"]).parse().ok()),
            is_server: object["metadata"]["labels"][label] == value,
            version: text(&object["status"]["nodeInfo"]["kubeletVersion"]).into(),
            labels: object["metadata"]["labels"].take(),
        }
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.labels[key].as_str()
    }

    /// Nothing, if it does not say what it was built from.
    fn outdated(&self, project: &Project, machine: &Machine) -> Result<Option<Vec<Aspect>>> {
        let plan = features::plan(project, &project.inputs, machine, Without::Nothing)?;
        let both = self.label(stamp::BUILT).zip(stamp::of(&plan));
        Ok(both.map(|(built, wanted)| stamp::differences(built, wanted)))
    }
}

impl Nodes {
    pub fn read(client: &Client, cluster: &Cluster) -> Result<Self> {
        let objects = client.list("/api/v1/nodes")?.into_iter();
        let of_cilium = client.list("/apis/cilium.io/v2/ciliumnodes")?;
        let names = of_cilium.iter().map(|node| client::name(node).to_owned());
        Ok(Self {
            all: objects.map(|object| Node::new(cluster, object)).collect(),
            known_to_cilium: Some(HashSet::from_iter(names)).filter(|names| !names.is_empty()),
        })
    }

    pub fn named(&self, name: &str) -> Option<&Node> {
        self.all.iter().find(|node| node.name == name)
    }

    /// The listed servers that have not joined. One has once Cilium's policy lets it pass.
    pub fn joiners<'a>(&self, cluster: &'a Cluster) -> Vec<&'a Machine> {
        let has_joined = |name: &str| {
            let cilium = self.known_to_cilium.as_ref();
            self.named(name).is_some_and(|node| node.is_server)
                && cilium.is_none_or(|names| names.contains(name))
        };
        let servers = cluster.servers();
        servers.filter(|server| !has_joined(&server.name)).collect()
    }

    /// The platform's objects name the servers, so the file must be right about them.
    pub fn check(&self, cluster: &Cluster, report: &mut Report) {
        let listed = |node: &Node| cluster.servers().find(|server| *server.name == node.name);
        let servers = Vec::from_iter(self.all.iter().filter(|node| node.is_server));
        if !servers.iter().any(|node| listed(node).is_some()) {
            let names = Vec::from_iter(servers.iter().map(|node| node.name.as_str()));
            return report.error(
                "nodes",
                format!(
                    "this is another cluster: its servers are {}",
                    names.join(", ")
                ),
                "use its own cluster file, or another `--server`",
            );
        }
        for node in servers {
            let name = &node.name;
            let retire = format!("retire it and run `kubectl delete node {name}`");
            match (listed(node), node.address) {
                (None, _) => report.error(
                    "nodes",
                    format!("`{name}` is a server of the cluster, but not of this file"),
                    format!("list it as one, or {retire}"),
                ),
                (Some(server), Some(address)) if server.ip.is_some_and(|ip| ip.0 != address) => {
                    report.error(
                        format!("{}.ip", server.at),
                        format!("`{name}` runs at {address}, and a server's address never changes"),
                        format!("write that address, or {retire}"),
                    );
                }
                _ => {}
            }
        }
        for joiner in self.joiners(cluster) {
            self.check_trust(cluster, joiner, report);
        }
    }

    fn check_trust(&self, cluster: &Cluster, joiner: &Machine, report: &mut Report) {
        let Some(ip) = joiner.ip else {
            return;
        };
        // A node that does not say is taken to have the default ranges.
        let servers = self.all.iter().filter(|node| node.is_server);
        let mut addresses = servers.filter_map(|node| node.address);
        let is_neighbour = addresses.any(|address| Address(address).network().contains(&ip.0));
        let is_blind = |node: &&Node| match node.label(stamp::TRUSTS) {
            Some(ranges) => !stamp::is_trusted(ranges, ip.0),
            None => !is_neighbour,
        };
        let blind = self.all.iter().filter(is_blind);
        let names = Vec::from_iter(blind.map(|node| node.name.as_str()));
        if let Some(first) = names.first() {
            let others = match names.len() {
                1 => String::new(),
                count => format!(" and {} more", count - 1),
            };
            report.error(
                format!("{}.ip", joiner.at),
                format!("{ip} is outside the ranges that are trusted by `{first}`{others}"),
                format!(
                    "choose an address inside them, or widen their firewalls as docs/changing.md says and label them {}={}",
                    stamp::TRUSTS,
                    stamp::trusts(cluster, joiner)
                ),
            );
        }
    }

    /// How many nodes can hold a copy of a replicated volume.
    pub fn replicators(&self) -> usize {
        let can = |node: &&Node| {
            node.label(storage::LABEL).is_some()
                && node.label(satellites::DRBD_LABEL) != Some("none")
        };
        self.all.iter().filter(can).count()
    }

    /// Whether a server was built with the names that the file gives the API.
    pub fn has_certified_server(&self, project: &Project) -> Result<bool> {
        for server in project.servers() {
            if let Some(node) = self.named(&server.name)
                && let Some(outdated) = node.outdated(project, server)?
                && !outdated.contains(&Aspect::ApiNames)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each is a node's name, and what it takes to bring it to the cluster file.
    pub fn remarks(&self, project: &Project) -> Result<Vec<(String, String)>> {
        let machines = project.machines.iter();
        let by_name: HashMap<_, _> = machines.map(|found| (found.name.as_str(), found)).collect();
        let describe = |node: &Node| {
            // A machine of a group is named after it and its address.
            let address = node.address.map(|ip| format!("-{ip}").replace('.', "-"));
            let group = address.and_then(|address| node.name.strip_suffix(&address));
            let machine = by_name.get(&*node.name).or_else(|| by_name.get(group?));
            Ok((node.name.clone(), remark(project, node, machine.copied())?))
        };
        let mut remarks: Vec<_> = self.all.par_iter().map(describe).collect::<Result<_>>()?;
        remarks.retain(|(_, remark)| !remark.is_empty());

        let running: HashSet<_> = self.all.iter().map(|node| node.name.as_str()).collect();
        for machine in &project.machines {
            if !machine.is_group && !running.contains(machine.name.as_str()) {
                remarks.push((machine.name.to_string(), "new: boot its file".into()));
            }
        }
        Ok(remarks)
    }
}

fn remark(project: &Project, node: &Node, machine: Option<&Machine>) -> Result<String> {
    let Some(machine) = machine else {
        return Ok("not in the cluster file: it stays until you drain and delete it".into());
    };
    let mut parts = Vec::new();
    match node.outdated(project, machine)? {
        None => parts.push("unknown: it does not say what it was built from".into()),
        Some(aspects) if aspects.is_empty() => {}
        Some(aspects) => {
            let names = Vec::from_iter(aspects.iter().map(ToString::to_string));
            parts.push(format!("rebuild: {}", names.join(", ")));
        }
    }
    let wanted = engine::of(&project.config).facts().version;
    if let Ok(running) = node.version.parse::<Version>()
        && running.cmp_precedence(&wanted).is_ne()
    {
        parts.push(format!(
            "version: it runs {running}, and the file says {wanted}"
        ));
    }
    Ok(parts.join("; "))
}
