//! A floating API address, held by kube-vip on one server at a time.

use anyhow::Result;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::config::Role;
use crate::engine;
use crate::features::{Draft, objects};

/// None without `api.vip`.
pub fn objects(cluster: &Cluster) -> Vec<Value> {
    let config = &cluster.config;
    if config.api.vip.is_none() {
        return Vec::new();
    }
    let (label, value) = engine::of(config).facts().server_label;
    let interface = cluster.vip_interface();
    let values = json!({
        "address": config.api.vip,
        "port": config.api.port().to_string(),
        "interface_variable": interface.map(|name| json!({"name": "vip_interface", "value": name})),
        "servers": {label: value},
    });
    objects::from_template("kube-vip", values)
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let config = &draft.cluster.config;
    if config.api.vip.is_none() || draft.machine.role != Role::Server {
        return Ok(());
    }
    let (facts, mut objects) = (engine::of(config).facts(), objects(draft.cluster));
    if facts.local_api_port.is_none() {
        let daemon_set = objects.pop().expect("it is the template's last object");
        draft
            .kubernetes
            .static_pods
            .push(("kube-vip", static_pod(daemon_set)));
    } else if draft.machine.is_founder {
        objects::add(draft, "05-vip", &objects)?;
    }
    Ok(())
}

/// The same container, for a server that needs the address before there is an API to run it.
fn static_pod(mut daemon_set: Value) -> Value {
    let mut pod = objects::from_template("kube-vip-pod", json!({})).remove(0);
    let container = &mut pod["spec"]["containers"][0];
    let mounts = container["volumeMounts"].take();
    *container = daemon_set["spec"]["template"]["spec"]["containers"][0].take();
    container["volumeMounts"] = mounts;
    pod
}
