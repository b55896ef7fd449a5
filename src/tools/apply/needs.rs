//! Changes that would do harm before the machines are ready for them.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::client::{Client, text};
use super::field::Field;
use super::limits::VALUES;
use super::nodes::Nodes;
use super::wanted::{OPERATOR, PACKAGE, Wanted};
use crate::cluster::Cluster;
use crate::engine;
use crate::features::platform::storage;
use crate::pipeline::Project;
use crate::tools::watch::{Api, Progress};

/// Where the servers of an engine without a local API port say that they reach the API.
const ENDPOINT: &str = "/api/v1/namespaces/kube-system/configmaps/cozybake-kubeadm";

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Pointed at an address where the API is not, Cilium and the operator would stop.
    SharedAddress,
    /// This many nodes that can hold a copy of a volume.
    Copies(usize),
}

impl Need {
    /// Of a change to this field, or of making the object.
    pub fn of(cluster: &Cluster, wanted: &Wanted, field: Option<&Field>) -> Option<Self> {
        if wanted.step.ends_with(".pools") {
            return Some(Self::Copies(storage::replicas(cluster)));
        }
        let published = Field::at(&format!("{VALUES}.publishing.apiServerEndpoint"));
        let is_address = match &*wanted.title {
            PACKAGE => field == Some(&published),
            OPERATOR => !has_local_port(cluster),
            _ => false,
        };
        (is_address && cluster.shared_api_url().is_some()).then_some(Self::SharedAddress)
    }

    /// Why it will not be met, even once the new servers have joined.
    pub fn obstacle(
        self,
        client: &Client,
        project: &Project,
        nodes: &Nodes,
    ) -> Result<Option<String>> {
        let mut joiners = nodes.joiners(project);
        let is_met = match self {
            Self::SharedAddress => {
                !joiners.is_empty() || has_shared_address(client, project, nodes)?
            }
            Self::Copies(copies) => {
                joiners.retain(|joiner| storage::can_replicate(project, joiner));
                nodes.replicators() + joiners.len() >= copies
            }
        };
        Ok((!is_met).then(|| self.lack(project)))
    }

    /// Fails while it is not met.
    pub fn require(self, client: &Client, project: &Project) -> Result<()> {
        let nodes = Nodes::read(client, project)?;
        let is_met = match self {
            Self::SharedAddress => has_shared_address(client, project, &nodes)?,
            Self::Copies(copies) => {
                let pools = Progress::read(project, &client.server)?.pools;
                nodes.replicators().min(pools.ready) >= copies
            }
        };
        ensure!(is_met, self.lack(project));
        Ok(())
    }

    fn lack(self, cluster: &Cluster) -> String {
        match self {
            Self::SharedAddress => format!(
                "no server is known to answer at {}; one must be built with that address first",
                cluster.shared_api_url().unwrap_or_default()
            ),
            Self::Copies(copies) => format!("fewer than {copies} nodes have a pool and DRBD"),
        }
    }
}

fn has_local_port(cluster: &Cluster) -> bool {
    engine::of(&cluster.config).facts().local_api_port.is_some()
}

/// The address may be out of this machine's reach, so the servers' word counts too.
fn has_shared_address(client: &Client, project: &Project, nodes: &Nodes) -> Result<bool> {
    let is_vouched_for = if has_local_port(project) {
        nodes.has_certified_server(project)?
    } else {
        let record = client.get(ENDPOINT)?.unwrap_or_default();
        project.shared_api_url() == Some(format!("https://{}", text(&record["data"]["endpoint"])))
    };
    Ok(is_vouched_for || Api::new(project, None, Instant::now())?.first_answers())
}
