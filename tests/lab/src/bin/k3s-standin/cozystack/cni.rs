//! In place of Cilium and Kube-OVN: a plain bridge on each node, and routes between the nodes'
//! ranges.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::policy::HOST;
use crate::api::{self, Api};
use crate::system;

const FOLDER: &str = "/etc/cni/net.d";
pub const IMAGE: &str = "ghcr.io/cozystack/standin:lab";

/// Puts [`connect`] on every node, with the API at `host` and `port`.
pub fn install(api: &Api, host: &str, port: &str) -> Result<()> {
    let privileged = json!({"labels": {"pod-security.kubernetes.io/enforce": "privileged"}});
    api.merge(
        "/api/v1/namespaces/cozy-cilium",
        json!({"metadata": privileged}),
    )?;
    make_admin(api, "cozy-cilium")?;
    let container = json!({
        "name": "stand-in",
        "image": IMAGE,
        "args": ["cni", "$(NODE)"],
        "env": [
            {"name": "KUBERNETES_SERVICE_HOST", "value": host},
            {"name": "KUBERNETES_SERVICE_PORT", "value": port},
            {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
        ],
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "volumeMounts": [
            {"name": "config", "mountPath": FOLDER},
            {"name": "programs", "mountPath": format!("{HOST}/usr"), "readOnly": true},
        ],
    });
    let pod = json!({
        "hostNetwork": true,
        "tolerations": [{"operator": "Exists"}],
        "containers": [container],
        "volumes": [
            {"name": "config", "hostPath": {"path": FOLDER, "type": "DirectoryOrCreate"}},
            {"name": "programs", "hostPath": {"path": "/usr"}},
        ],
    });
    let labels = json!({"app": "cni"});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    api.apply(
        "/apis/apps/v1/namespaces/cozy-cilium/daemonsets/cni",
        json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": spec}),
    )
}

/// For the pods of a namespace.
pub fn make_admin(api: &Api, namespace: &str) -> Result<()> {
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}],
    });
    let bindings = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
    api.apply(&format!("{bindings}/standin-{namespace}"), binding)
}

pub fn connect(api: &Api, own_name: &str) -> Result<()> {
    let routes = system::run(Command::new("ip").arg("route"))?;
    let mut own_range = None;
    let nodes = api.list("/api/v1/nodes")?;
    for node in &nodes {
        let (Some(range), Some(address)) = (node["spec"]["podCIDR"].as_str(), api::address(node))
        else {
            continue;
        };
        if api::name(node) == own_name {
            own_range = Some(range);
        } else if !routes.contains(&format!("{range} via {address} ")) {
            system::run(Command::new("ip").args(["route", "replace", range, "via", address]))?;
        }
    }
    let ipam = json!({"type": "host-local", "subnet": own_range.context("this node has no range for pods yet")?});
    let bridge =
        json!({"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "ipam": ipam});
    let config = json!({"cniVersion": "1.0.0", "name": "standin", "plugins": [bridge]}).to_string();
    let file = format!("{FOLDER}/standin.conflist");
    if !system::read(&file).is_ok_and(|old| old == config) {
        system::write(&file, &config)?;
    }
    Ok(())
}

/// Fails until the kubelet of every node has found the network.
pub fn check(api: &Api) -> Result<()> {
    for node in api.list("/api/v1/nodes")? {
        ensure!(
            api::holds(&node, "Ready"),
            "node {} is not ready",
            api::name(&node)
        );
    }
    Ok(())
}
