//! k3s's config.yaml: the cluster's settings, the features' wishes, and then the user's own keys.

use serde_json::json;

use super::{ADMISSION, AUDIT_POLICY, Flavour, KUBELET_CONFIG, keys, local_api_port, token};
use crate::base::findings::Findings;
use crate::base::yaml::{self, Map};
use crate::cluster::{Cluster, Machine};
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::config::hardening::Hardening;
use crate::config::{Api, Role};
use crate::engine::api_names;
use crate::engine::kubernetes::Kubernetes;

pub(super) fn of(
    cluster: &Cluster,
    machine: &Machine,
    wishes: &Kubernetes,
) -> Result<Map, Findings> {
    // Keys are written in this order, so regrouping them would change every server's file.
    let is_server = machine.role == Role::Server;
    let flavour = Flavour::of(&cluster.config);
    let mut config = node(cluster, machine, wishes)?;
    if is_server {
        config.extend(server(cluster, machine)?);
    }
    switch_on(
        &mut config,
        "protect-kernel-defaults",
        wishes.protects_kernel_defaults,
    );
    if flavour.has_cis_profile {
        config.extend(cis_profile(cluster, wishes));
    }
    if is_server {
        switch_on(&mut config, "secrets-encryption", wishes.encrypts_secrets);
        config.extend(yaml::map(json!({
            "kube-controller-manager-arg": wishes.controller_manager_args,
            "kube-apiserver-arg": api_server_args(wishes, flavour),
        })));
        switch_on(
            &mut config,
            "embedded-registry",
            wishes.images.is_shared_between_nodes,
        );
    }
    switch_on(
        &mut config,
        "disable-default-registry-endpoint",
        wishes.images.uses_only_mirrors,
    );
    with_users_keys(config, cluster, machine)
}

/// k3s's own cloud controller would lift the taint that this kubelet argument brings.
pub(super) fn awaits_cloud_controller(cluster: &Cluster) -> bool {
    let mut configs = vec![keys::normalised(
        &cluster.config.k3s_or_rke2().server_config,
    )];
    for server in cluster.servers() {
        configs.push(keys::normalised(
            &server.k3s_or_rke2(&cluster.config).server_config,
        ));
    }
    let has = |key: &str, text: &str| {
        configs
            .iter()
            .filter_map(|config| config.get(key))
            .any(|value| value.to_string().contains(text))
    };
    has("disable-cloud-controller", "true") && has("kubelet-arg", "cloud-provider=external")
}

/// Every switch is off unless it is named.
fn switch_on(config: &mut Map, key: &str, is_on: bool) {
    if is_on {
        config.insert(key.into(), true.into());
    }
}

fn node(cluster: &Cluster, machine: &Machine, wishes: &Kubernetes) -> Result<Map, Findings> {
    let flavour = Flavour::of(&cluster.config);
    let secrets = cluster.secrets.as_ref();
    let labels: Vec<_> = wishes
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    let mut kubelet_args = wishes.kubelet_args.clone();
    if wishes.kubelet_config.is_some() {
        kubelet_args.push(format!("config={}", flavour.path(KUBELET_CONFIG)));
    }
    // `yaml::map` leaves out nulls and empty lists.
    let mut config = yaml::map(json!({
        "node-name": machine.host_name(),
        "node-ip": machine.ip,
        "token": secrets.map(|secrets| token::of(secrets, machine.role)).transpose()?,
        "node-label": labels,
        "node-taint": wishes.taints,
        "kubelet-arg": kubelet_args,
    }));
    switch_on(
        &mut config,
        "nonroot-devices",
        wishes.devices_belong_to_pod_user,
    );
    let api = &cluster.config.api;
    // An agent's balancer must listen on the loopback port that a server's API has.
    if machine.role == Role::Agent && api.port() != Api::DEFAULT_PORT {
        config.insert("lb-server-port".into(), local_api_port(api, flavour).into());
    }
    Ok(config)
}

fn server(cluster: &Cluster, machine: &Machine) -> Result<Map, Findings> {
    let (api, network) = (&cluster.config.api, &cluster.config.network);
    let keys = cluster
        .secrets
        .as_ref()
        .map(|secrets| secrets.keys())
        .transpose()?;
    let mut config = yaml::map(json!({
        "advertise-address": machine.ip,
        "agent-token": keys.map(|keys| keys.password(Role::Agent)),
        "https-listen-port": api.port.filter(|port| port.get() != Api::DEFAULT_PORT),
        "tls-san": api_names(cluster),
        "cluster-cidr": network.pod_cidr,
        "service-cidr": network.service_cidr,
        "cluster-domain": CLUSTER_DOMAIN,
    }));
    config.extend(yaml::map((Flavour::of(&cluster.config).replaced_parts)()));
    Ok(config)
}

/// The profile alone would enforce `restricted`, which Cozystack does not meet.
fn cis_profile(cluster: &Cluster, wishes: &Kubernetes) -> Map {
    let (flavour, mut config) = (Flavour::of(&cluster.config), Map::new());
    if cluster.config.hardening == Hardening::Cis {
        config.insert("profile".into(), "cis".into());
    }
    if wishes.admission.is_some() {
        config.insert(
            "pod-security-admission-config-file".into(),
            flavour.path(ADMISSION).into(),
        );
    }
    if wishes.audit_policy.is_some() {
        config.insert(
            "audit-policy-file".into(),
            flavour.path(AUDIT_POLICY).into(),
        );
    }
    config
}

fn api_server_args(wishes: &Kubernetes, flavour: &Flavour) -> Vec<String> {
    let mut args = Vec::new();
    if let Some(admission) = &wishes.admission {
        args.push(format!(
            "enable-admission-plugins={}",
            admission.plugins.join(",")
        ));
        if !flavour.has_cis_profile {
            args.push(format!(
                "admission-control-config-file={}",
                flavour.path(ADMISSION)
            ));
        }
    }
    if wishes.audit_policy.is_some() && !flavour.has_cis_profile {
        args.push(format!("audit-policy-file={}", flavour.path(AUDIT_POLICY)));
        args.push(format!(
            "audit-log-path={}",
            flavour.data("server/logs/audit.log")
        ));
    }
    args.extend_from_slice(&wishes.api_server_args);
    args
}

/// Lists add up: ours, the cluster's, then the machine's. Any other value of the machine's replaces
/// the cluster's. It is an error to change one of our values, or to repeat one of our arguments.
fn with_users_keys(ours: Map, cluster: &Cluster, machine: &Machine) -> Result<Map, Findings> {
    let (section, of_cluster) = cluster.config.k3s_or_rke2().config_of(machine.role);
    let of_machine = keys::normalised(
        machine
            .k3s_or_rke2(&cluster.config)
            .config_of(machine.role)
            .1,
    );
    let mut of_cluster = keys::normalised(of_cluster);
    of_cluster.retain(|key, value| value.is_array() || !of_machine.contains_key(key));

    let mut config = ours.clone();
    for (owner, theirs) in [
        (String::new(), &of_cluster),
        (format!("{}.", machine.at), &of_machine),
    ] {
        let refuse = |key: &str, name: &str| {
            let at = format!("{owner}{}.{section}.{key}", cluster.config.engine);
            let message = format!("cozybake sets `{name}` itself");
            cluster.document.refuse(&at, message, "remove it here")
        };
        if let Some((key, argument)) = keys::repeated_argument(&ours, theirs) {
            return Err(refuse(&key, &argument));
        }
        if let Some(key) = yaml::merge(&mut config, theirs).pop() {
            return Err(refuse(&key, &key));
        }
    }
    Ok(config)
}
