//! LINSTOR's satellites, as objects without pods. One comes online only if its loader of DRBD
//! would succeed, by Piraeus's table of images and its users' reports. Holding `drbd` fails every
//! build.

use anyhow::Result;
use serde_json::{Value, json};

use super::kinds::Object;
use crate::api::{self, Api, condition, holds, items};
use crate::system::held;

/// What the `osImage` starts with where the loader that Piraeus chooses can build.
const STOCK: [&str; 8] = [
    "Red Hat Enterprise Linux",
    "AlmaLinux",
    "Rocky Linux",
    "Oracle Linux",
    "Ubuntu 22.04",
    "Ubuntu 24.04",
    "Debian GNU/Linux 12",
    "Flatcar",
];

pub fn reconcile(api: &Api) -> Result<()> {
    let configurations = api.list("/apis/piraeus.io/v1/linstorsatelliteconfigurations")?;
    if configurations.is_empty() {
        return Ok(());
    }
    for node in api.list("/api/v1/nodes")? {
        let taints = items(&node["spec"]["taints"]);
        if taints
            .iter()
            .any(|taint| taint["effect"] != "PreferNoSchedule")
        {
            continue;
        }
        let specs: Vec<_> = configurations
            .iter()
            .map(|configuration| &configuration["spec"])
            .filter(|spec| selects(spec, &node))
            .collect();
        reconcile_satellite(api, &node, &specs)?;
    }
    Ok(())
}

fn selects(spec: &Value, node: &Value) -> bool {
    let mut selector = spec["nodeSelector"].as_object().into_iter().flatten();
    selector.all(|(key, value)| node["metadata"]["labels"][key] == *value)
}

/// A new spec gets its verdict only in the next round.
fn reconcile_satellite(api: &Api, node: &Value, specs: &[&Value]) -> Result<()> {
    let satellite = Object::new("LinstorSatellite", None, api::name(node));
    let pools: Vec<_> = specs
        .iter()
        .flat_map(|spec| items(&spec["storagePools"]))
        .collect();
    let spec = json!({"storagePools": pools});
    let Some(found) = satellite.get(api)?.filter(|found| found["spec"] == spec) else {
        return satellite.apply(api, spec);
    };
    let pods: Vec<_> = specs
        .iter()
        .map(|spec| &spec["podTemplate"]["spec"])
        .collect();
    let system = node["status"]["nodeInfo"]["osImage"]
        .as_str()
        .unwrap_or_default();
    let is_online = has_secrets(api, &pods)? && can_start(system, &pods);
    let generation = &found["metadata"]["generation"];
    let is_current = found["status"]["conditions"][0]["observedGeneration"] == *generation;
    if is_current && holds(&found, "Available") == is_online {
        return Ok(());
    }
    let mut conditions = if is_online {
        vec![
            condition("Available", true, "AsExpected", "satellite online"),
            condition("Configured", true, "AsExpected", "Pools configured"),
        ]
    } else {
        vec![condition(
            "Available",
            false,
            "Error",
            "satellite not online",
        )]
    };
    for condition in &mut conditions {
        condition["observedGeneration"] = generation.clone();
    }
    satellite.set_conditions(api, &conditions)
}

/// What the patches put in one of the pod's lists.
fn listed<'a>(patches: &[&'a Value], list: &str) -> Vec<&'a Value> {
    patches
        .iter()
        .flat_map(|patch| items(&patch[list]))
        .collect()
}

fn has_secrets(api: &Api, pods: &[&Value]) -> Result<bool> {
    for source in listed(&listed(pods, "initContainers"), "envFrom") {
        let name = source["secretRef"]["name"].as_str().unwrap_or_default();
        if api
            .get(&format!("/api/v1/namespaces/cozy-linstor/secrets/{name}"))?
            .is_none()
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn can_start(system: &str, pods: &[&Value]) -> bool {
    let (volumes, mut loader) = (listed(pods, "volumes"), listed(pods, "initContainers"));
    loader.retain(|container| container["name"] == "drbd-module-loader");
    let lacks_usr_src = system.starts_with("Flatcar");
    if lacks_usr_src && !volumes.contains(&&json!({"name": "usr-src", "$patch": "delete"})) {
        return false;
    }
    if loader.iter().any(|patch| patch["$patch"] == "delete") {
        // Another patch would bring it back without an image.
        return loader.len() == 1;
    }
    if listed(&loader, "env").contains(&&json!({"name": "LB_HOW", "value": "deps_only"})) {
        return true;
    }
    let image = loader.iter().find_map(|patch| patch["image"].as_str());
    let can_build = match image {
        None => STOCK.iter().any(|start| system.starts_with(start)),
        Some(image) if system.starts_with("Debian GNU/Linux 13") => {
            let sees_usr = volumes
                .iter()
                .any(|volume| volume["hostPath"]["path"] == "/usr");
            image.contains("/drbd9-trixie:") && sees_usr
        }
        Some(image) => system.starts_with("Ubuntu 26.04") && image.contains("/drbd9-resolute:v9.3"),
    };
    can_build && !held("drbd")
}
