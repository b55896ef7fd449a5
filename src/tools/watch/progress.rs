//! How far the cluster has come, at one moment.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::api::Server;
use crate::cluster::Cluster;
use crate::features::platform::storage;

/// Where the first server records each step of the installation.
pub const RECORD: &str = "/api/v1/namespaces/kube-system/configmaps/cozybake";
const LONGEST_MESSAGE: usize = 300;

#[derive(Clone, Default, Serialize)]
pub struct Progress {
    /// The address that answered.
    pub api: Option<String>,
    /// What each address said, if none did.
    pub api_errors: Vec<String>,
    pub nodes: Tally,
    pub nodes_registered: usize,
    pub packages: Tally,
    pub releases: Tally,
    /// Of the nodes that have `data_disks`.
    pub pools: Tally,
    /// Only the first server knows that no further wave is due.
    pub installed: bool,
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Tally {
    pub ready: usize,
    pub total: usize,
    /// Causes come before what merely waits for them.
    pub waiting: Vec<Late>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Late {
    pub name: String,
    pub reason: String,
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
    spec: Spec,
    status: Status,
    data: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    namespace: Option<String>,
    generation: u64,
    labels: BTreeMap<String, String>,
}

/// Of a LinstorSatellite.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    storage_pools: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    conditions: Option<Vec<Condition>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
    observed_generation: Option<u64>,
}

impl Progress {
    pub fn read(cluster: &Cluster, server: &Server) -> Result<Self> {
        // Read first, so that the lists are no older than the word that they are complete.
        let record: Object = server.get(RECORD, &[])?.unwrap_or_default();
        let nodes = server.list("/api/v1/nodes")?;
        Ok(Self {
            api: Some(server.url.clone()),
            api_errors: Vec::new(),
            nodes_registered: nodes.len(),
            nodes: tally_nodes(cluster, &nodes),
            packages: Tally::of(&server.list("/apis/cozystack.io/v1alpha1/packages")?),
            releases: Tally::of(&server.list("/apis/helm.toolkit.fluxcd.io/v2/helmreleases")?),
            pools: tally_pools(
                &nodes,
                &server.list("/apis/piraeus.io/v1/linstorsatellites")?,
            ),
            installed: record.data.contains_key("complete"),
        })
    }

    /// Keeps what was last seen.
    pub fn without_api(&self, error: &anyhow::Error) -> Self {
        Self {
            api: None,
            api_errors: error.to_string().lines().map(one_line).collect(),
            ..self.clone()
        }
    }

    pub fn tallies(&self) -> [(&'static str, &Tally); 4] {
        [
            ("node", &self.nodes),
            ("Package", &self.packages),
            ("HelmRelease", &self.releases),
            ("pool", &self.pools),
        ]
    }

    pub fn is_ready(&self) -> bool {
        self.api.is_some()
            && self.installed
            && self
                .tallies()
                .iter()
                .all(|(_, tally)| tally.waiting.is_empty())
    }

    pub fn is_as_far_as(&self, earlier: &Self) -> bool {
        earlier.is_ready() && self.tallies() == earlier.tallies()
    }
}

fn tally_nodes(cluster: &Cluster, nodes: &[Object]) -> Tally {
    let mut tally = Tally::of(nodes);
    if !cluster.config.cozystack.creates_package() {
        // Without the Package there is no CNI, so registering is all that a node can do.
        tally.waiting.clear();
    }
    let registered: HashSet<_> = nodes.iter().map(|node| &node.metadata.name).collect();
    let absent = cluster
        .machines
        .iter()
        .filter(|machine| !machine.is_group && !registered.contains(&*machine.name));
    let absent: Vec<_> = absent
        .map(|machine| {
            Late::new(
                &machine.name,
                "NotRegistered",
                "run `cozybake-node status` there",
            )
        })
        .collect();
    tally.total += absent.len();
    tally.waiting.splice(..0, absent);
    tally
}

/// No HelmRelease waits for LINSTOR's satellites.
fn tally_pools(nodes: &[Object], satellites: &[Object]) -> Tally {
    let satellites: HashMap<_, _> = satellites
        .iter()
        .map(|satellite| (&satellite.metadata.name, satellite))
        .collect();
    let mut tally = Tally::default();
    for Object { metadata, .. } in nodes {
        if !metadata.labels.contains_key(storage::LABEL) {
            continue;
        }
        let pending = |message| Some(Late::new(&metadata.name, "Pending", message));
        let late = match satellites.get(&metadata.name) {
            None => pending("LINSTOR has no satellite there yet"),
            Some(satellite) if satellite.spec.storage_pools.is_empty() => {
                pending("its satellite has not been given the pool yet")
            }
            Some(satellite) => satellite
                .lateness("Available")
                .or_else(|| satellite.lateness("Configured")),
        };
        tally.total += 1;
        tally.waiting.extend(late);
    }
    tally.ready = tally.total - tally.waiting.len();
    tally
}

impl Tally {
    fn of(objects: &[Object]) -> Self {
        let mut waiting: Vec<_> = objects
            .iter()
            .filter_map(|object| object.lateness("Ready"))
            .collect();
        waiting.sort_by_key(|late| {
            matches!(&*late.reason, "DependencyNotReady" | "DependenciesNotReady")
        });
        Self {
            ready: objects.len() - waiting.len(),
            total: objects.len(),
            waiting,
        }
    }
}

impl Object {
    fn lateness(&self, condition: &str) -> Option<Late> {
        let Metadata {
            name,
            namespace,
            generation,
            ..
        } = &self.metadata;
        let (reason, message) = match self
            .status
            .conditions
            .iter()
            .flatten()
            .find(|found| found.r#type == condition)
        {
            None => ("Pending", "no status yet"),
            Some(ready) if ready.status != "True" => (&*ready.reason, &*ready.message),
            Some(ready)
                if ready
                    .observed_generation
                    .is_some_and(|seen| seen < *generation) =>
            {
                ("Pending", "its latest change is not applied yet")
            }
            Some(_) => return None,
        };
        Some(Late::new(
            &namespace
                .as_ref()
                .map_or(name.clone(), |space| format!("{space}/{name}")),
            reason,
            message,
        ))
    }
}

impl Late {
    fn new(name: &str, reason: &str, message: &str) -> Self {
        Self {
            name: one_line(name),
            reason: one_line(reason),
            message: one_line(message),
        }
    }
}

/// Tenants can write these messages, and they go to the admin's terminal.
pub fn one_line(text: &str) -> String {
    text.trim()
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c })
        .take(LONGEST_MESSAGE)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn object(name: &str, ready: Value) -> Object {
        let mut condition = json!({"type": "Ready"});
        condition
            .as_object_mut()
            .unwrap()
            .extend(crate::base::yaml::map(ready));
        let status = json!({"conditions": [{"type": "Released", "status": "True"}, condition]});
        serde_json::from_value(
            json!({"metadata": {"name": name, "generation": 2}, "status": status}),
        )
        .unwrap()
    }

    fn names(tally: &Tally) -> Vec<&str> {
        tally.waiting.iter().map(|late| &*late.name).collect()
    }

    #[test]
    fn causes_come_first_and_an_old_verdict_does_not_count() {
        let tally = Tally::of(&[
            object(
                "follower",
                json!({"status": "False", "reason": "DependencyNotReady"}),
            ),
            object(
                "cause",
                json!({"status": "False", "reason": "InstallFailed", "message": "a\n\u{1b}[2Jb"}),
            ),
            object(
                "changed",
                json!({"status": "True", "observedGeneration": 1}),
            ),
            object("good", json!({"status": "True", "observedGeneration": 2})),
        ]);
        assert_eq!(
            (tally.ready, tally.total, names(&tally)),
            (1, 4, vec!["cause", "changed", "follower"])
        );
        assert_eq!(tally.waiting[0].message, "a  [2Jb");
    }

    #[test]
    fn named_nodes_must_register_and_need_a_network_only_with_the_package() {
        let file = "distro: debian12\nagent_groups: [{name: pool}]\n\
            nodes: [{name: s, role: server, ip: 10.0.0.1}, {name: a, role: agent}]\n";
        let nodes = [object("s", json!({"status": "False"}))];
        let tally = |more: &str| {
            tally_nodes(
                &Cluster::parse(&format!("{file}{more}"), &[]).unwrap().0,
                &nodes,
            )
        };
        assert_eq!((tally("").total, names(&tally(""))), (2, vec!["a", "s"]));
        assert_eq!(names(&tally("cozystack: {create_package: false}")), ["a"]);
    }

    #[test]
    fn a_pool_is_up_once_its_satellite_is_online_and_has_it() {
        let parse = |object: Value| serde_json::from_value::<Object>(object).unwrap();
        let node =
            |name| parse(json!({"metadata": {"name": name, "labels": {"cozybake/pool": "data"}}}));
        let satellite = |name, pools: Value, available, configured_at: u64| {
            let conditions = json!([
                {"type": "Available", "status": available, "observedGeneration": 2},
                {"type": "Configured", "status": "True", "observedGeneration": configured_at},
            ]);
            parse(json!({
                "metadata": {"name": name, "generation": 2},
                "spec": {"storagePools": pools},
                "status": {"conditions": conditions},
            }))
        };
        let mut nodes = Vec::from(["absent", "bare", "offline", "stale", "up"].map(node));
        nodes.push(object("diskless", json!({})));
        let pool = || json!([{"name": "data"}]);
        let satellites = [
            satellite("bare", json!([]), "True", 2),
            satellite("offline", pool(), "False", 2),
            satellite("stale", pool(), "True", 1),
            satellite("up", pool(), "True", 2),
        ];
        let tally = tally_pools(&nodes, &satellites);
        assert_eq!(
            (tally.ready, names(&tally)),
            (1, vec!["absent", "bare", "offline", "stale"])
        );
    }

    #[test]
    fn a_pause_between_waves_is_not_the_end() {
        let wave = |count, installed| Progress {
            api: Some("https://10.0.0.1:6443".into()),
            releases: Tally {
                ready: count,
                total: count,
                waiting: Vec::new(),
            },
            installed,
            ..Progress::default()
        };
        assert!(!wave(3, false).is_ready());
        assert!(!wave(5, true).is_as_far_as(&wave(3, true)));
        assert!(!wave(5, true).is_as_far_as(&wave(5, true).without_api(&anyhow::anyhow!("gone"))));
        assert!(wave(5, true).is_as_far_as(&wave(5, true)));
    }
}
