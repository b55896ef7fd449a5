//! A floating API address, held by kube-vip on one server at a time.

use anyhow::Result;
use serde_json::json;

use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::engine::{self, Engine};
use crate::features::{Draft, objects};

pub fn check(cluster: &Cluster, report: &mut Report) {
    let api = &cluster.config.api;
    let Some(vip) = api.vip else {
        if api.vip_interface.is_some() {
            report.error(
                "api.vip_interface",
                "there is no `api.vip` for this interface",
                "add one, or remove this",
            );
        }
        return;
    };
    if let Some(machine) = cluster
        .machines
        .iter()
        .find(|machine| machine.ip == Some(vip))
    {
        report.error(
            "api.vip",
            format!("{vip} is the address of `{}`", machine.name),
            "give an address that no machine has",
        );
    } else if let Some((key, _)) = cluster
        .config
        .network
        .cluster_ranges()
        .iter()
        .find(|(_, range)| range.contains(&*vip))
    {
        report.error(
            "api.vip",
            format!("{vip} is inside `{key}`"),
            "give a free address on the servers' network",
        );
    } else if !cluster.node_cidrs.is_empty()
        && !cluster.node_cidrs.iter().any(|range| range.contains(&*vip))
    {
        report.error(
            "api.vip",
            format!("{vip} is outside `node_cidrs`"),
            "give a free address on the servers' network",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let config = &draft.cluster.config;
    if config.api.vip.is_none() || !draft.machine.is_founder {
        return Ok(());
    }
    let (label, value) = engine::of(config).facts().server_label;
    let interface = config.api.vip_interface.as_ref();
    let values = json!({
        "address": config.api.vip,
        "port": config.api.port().to_string(),
        "interface_variable": interface.map(|name| json!({"name": "vip_interface", "value": name})),
        "servers": {label: value},
    });
    objects::add(draft, "05-vip", &objects::from_template("kube-vip", values))
}
