//! The cluster, moved onto the trial's own network, with nothing that leads to the real one.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::network::{self, GATEWAY, NAME_SERVER};
use crate::base::findings::{Findings, Refusal};
use crate::catalog::profile::Format;
use crate::cluster::{Cluster, Machine};
use crate::config::engine::EngineName;
use crate::config::secrets::Secrets;
use crate::config::{Config, made_up_secrets};
use crate::pipeline::Project;

/// Browsers and curl take every name under `localhost` for this machine.
const ROOT_HOST: &str = "cozy.localhost";
const MAX_NODES: usize = 16;

/// `real_secrets` is asked only for the passwords of a proxy and of registries.
pub fn local_copy(
    real: &Cluster,
    real_secrets: &dyn Fn() -> Result<Secrets, Findings>,
    own_profiles: &[PathBuf],
) -> Result<Project> {
    let nodes = Vec::from_iter(real.machines.iter().filter(|machine| !machine.is_group));
    check(real, &nodes)?;
    let secrets = |config: &Config| {
        let made_up = made_up_secrets::for_checking(config);
        let mut secrets = made_up.map_err(|error| Refusal::new(error, "try again"))?;
        (secrets.backup_access_key, secrets.backup_secret_key) = (None, None);
        if secrets.proxy_password.is_some() || !secrets.registry_passwords.is_empty() {
            let real = real_secrets()?;
            secrets.proxy_password = real.proxy_password;
            secrets.registry_passwords = real.registry_passwords;
        }
        Ok(secrets)
    };
    let (cluster, findings) = real.variant(&patch(real, &nodes), &secrets, own_profiles)?;
    Ok(Project::load(cluster, findings)?)
}

fn check(real: &Cluster, nodes: &[&Machine]) -> Result<(), Findings> {
    let refuse = |at: &str, message: String, hint| Err(real.document.refuse(at, message, hint));
    if real.config.join.is_some() {
        let message = "these agents would join the real cluster".into();
        return refuse("join", message, "try a cluster file that has servers");
    }
    if nodes.len() > MAX_NODES {
        let message = format!("`try` boots at most {MAX_NODES} nodes");
        return refuse("nodes", message, "try a copy of the file with fewer");
    }
    for node in nodes {
        if node.profile.format == Format::Ignition {
            let message = format!("{} uses Ignition", node.profile.title);
            let hint = "`try` boots only the distros that use cloud-init";
            return refuse(&real.origin_of(node, "distro"), message, hint);
        }
    }
    Ok(())
}

fn patch(real: &Cluster, nodes: &[&Machine]) -> Value {
    let config = &real.config;
    let needs_shared_address = config.engine == EngineName::Kubeadm && real.servers().len() > 1;
    let has_vip = config.api.vip.is_some() || needs_shared_address;
    let mut patch = json!({
        "provider": "metal",
        "nodes": Vec::from_iter(nodes.iter().enumerate().map(patch_of_node)),
        "agent_groups": null,
        "payload": null,
        "installers": null,
        "api": {"endpoint": null, "vip": null, "vip_interface": null, "tls_sans": null},
        "network": {
            "node_cidrs": null,
            "layout": null,
            "prefix": network::PREFIX,
            "gateway": GATEWAY,
            "dns": [NAME_SERVER],
        },
        "backup": null,
        "storage": {"nfs": null},
    });
    if has_vip {
        patch["api"]["vip"] = json!(network::VIP);
    }
    if config.backup.data_disks == Some(false) {
        patch["backup"] = json!({"s3": null, "keep": null, "schedule": null});
    }
    if config.load_balancer.is_some() {
        patch["load_balancer"] = json!({"addresses": [network::BALANCED], "bgp": null});
    }
    if config.cozystack.creates_package() {
        patch["cozystack"] = json!({
            "root_host": ROOT_HOST,
            "ingress": true,
            "ingress_on_servers": true,
            "external_ips": null,
            "issuer": "selfsigned",
            "oidc": null,
        });
    }
    patch
}

fn patch_of_node((index, node): (usize, &&Machine)) -> Value {
    let disks = (0..node.data_disks.len()).map(|number| format!("virtio-data{number}"));
    json!({
        "name": node.name,
        "role": node.role,
        "ip": network::address(index),
        "mac": network::mac(index),
        "data_disks": Some(Vec::from_iter(disks)).filter(|disks| !disks.is_empty()),
        "public_ip": null,
        "network": null,
        "addresses": null,
        "macs": null,
        "install_disk": null,
        "start_afresh": null,
    })
}
