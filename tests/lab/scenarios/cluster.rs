//! What the scenarios about k3s and the platform ask of a cluster.

use cozybake_lab::Guest;
use serde_json::Value;

pub const THREE_SERVERS: &str = "
  - {name: s1, role: server, ip: 10.0.0.10}
  - {name: s2, role: server, ip: 10.0.0.11}
  - {name: s3, role: server, ip: 10.0.0.12}";
pub const PACKAGE: &str = "packages.cozystack.io cozystack.cozystack-platform";
pub const ETCD_DATA: &str = "/var/lib/rancher/k3s/server/db/etcd/member/wal";

/// `kubectl get`, on a server.
#[track_caller]
pub fn get(server: &Guest, what: &str) -> Value {
    serde_json::from_str(&server.wait_until(&format!("k3s kubectl get {what} -o json"))).unwrap()
}

pub fn platform_values(server: &Guest) -> Value {
    get(server, PACKAGE)["spec"]["components"]["platform"]["values"].take()
}

/// Differs between any two clusters, even with the same CA.
pub fn cluster_id(server: &Guest) -> Value {
    get(server, "namespace kube-system")["metadata"]["uid"].take()
}

/// Waits until these are the Nodes, each with its address. A kubelet registers some time after its
/// k3s is ready.
#[track_caller]
pub fn wait_nodes(server: &Guest, expected: &str) {
    let columns = "custom-columns=:metadata.name,:status.addresses[0].address";
    server.wait_until(&format!(
        "k3s kubectl get nodes --no-headers -o '{columns}' | xargs | tee /dev/stderr | grep -Fx '{expected}'"
    ));
}

/// The installer's Helm revisions, as namespace, name and status.
pub fn revisions(server: &Guest) -> String {
    let columns = "custom-columns=:metadata.namespace,:metadata.name,:metadata.labels.status";
    server.wait_until(&format!(
        "k3s kubectl get secrets -A -l owner=helm --no-headers -o {columns} | xargs"
    ))
}

#[track_caller]
pub fn assert_one_cluster(servers: &[&Guest]) {
    let id = cluster_id(servers[0]);
    for server in servers {
        assert_eq!(cluster_id(server), id, "{}", server.name());
        let voters = server.sh("etcdctl member list | grep -c 'started.*false$'");
        assert_eq!(voters, servers.len().to_string(), "{}", server.name());
    }
}

/// Waits until a stage is in `state` with `text` in its step or error, and returns its entry in the
/// status.
#[track_caller]
pub fn wait_saying(guest: &Guest, stage: &str, state: &str, text: &str) -> Value {
    guest.wait_for(&format!("{stage} to be {state}, saying `{text}`"), || {
        let entry = guest.wait_stage(stage, state);
        let said = format!("{} {}", entry["step"], entry["error"]);
        if said.contains(text) {
            Ok(entry)
        } else {
            Err(said)
        }
    })
}
