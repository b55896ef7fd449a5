//! kubeadm's configuration: the cluster's settings, the features' wishes, and then the user's keys.

use anyhow::Result;
use serde_json::{Value, json};

use super::{ADMISSION, API_FOLDER, AUDIT_POLICY, ENCRYPTION, KUBELET_FOLDER, credentials};
use crate::base::findings::Findings;
use crate::base::yaml::{self, Map};
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::config::engine::Part;
use crate::config::hardening::Hardening;
use crate::engine::kubernetes::Kubernetes;
use crate::engine::{FOUND_AT_BOOT, api_names};

const API_VERSION: &str = "kubeadm.k8s.io/v1beta4";
const NAMED_AT_BOOT: &str = "@NODE_NAME@";
const AUDIT_FOLDER: &str = "/var/log/kubernetes/audit";
/// As long as the CA lasts. Each certificate lies beside the CA's key, so a shorter life would
/// protect nothing.
const TEN_YEARS: &str = "87600h";
/// The host stage checks the machine, and a server's data stays from one try to the next.
const IGNORED_CHECKS: [&str; 4] = [
    "NumCPU",
    "Mem",
    "SystemVerification",
    "DirAvailable--var-lib-etcd",
];

pub(super) fn of(
    cluster: &Cluster,
    machine: &Machine,
    wishes: &Kubernetes,
    has_kubelet_config: bool,
) -> Result<Vec<Value>> {
    let name = machine.host_name().map_or(NAMED_AT_BOOT, |name| name);
    let node = json!({
        "name": name,
        "criSocket": "unix:///run/containerd/containerd.sock",
        "kubeletExtraArgs": arguments(&kubelet_args(cluster, machine, wishes, has_kubelet_config)?),
        "ignorePreflightErrors": IGNORED_CHECKS,
    });
    if machine.role == Role::Agent {
        return Ok(vec![join(cluster, machine, node)?]);
    }
    let mut init = json!({
        "apiVersion": API_VERSION,
        "kind": "InitConfiguration",
        "localAPIEndpoint": {
            "advertiseAddress": address(machine),
            "bindPort": cluster.config.api.port(),
        },
        "nodeRegistration": node,
        "timeouts": {"controlPlaneComponentHealthCheck": "10m"},
    });
    if let Some(secrets) = &cluster.secrets {
        init["bootstrapTokens"] = json!([{
            "token": credentials::agents(secrets)?.token,
            "ttl": "0s",
            "groups": [credentials::AGENTS_GROUP],
        }]);
    }
    Ok(vec![
        init,
        with_users_keys(control_plane(cluster, machine, wishes), cluster)?.into(),
    ])
}

fn address(machine: &Machine) -> String {
    machine.ip.map_or(FOUND_AT_BOOT.into(), |ip| ip.to_string())
}

/// `HOST:PORT`. A lone server's own address counts, as a cluster without one can never grow.
pub(super) fn endpoint(cluster: &Cluster, machine: &Machine) -> String {
    let port = cluster.config.api.port();
    cluster
        .one_address(port)
        .unwrap_or_else(|| format!("{}:{port}", address(machine)))
}

fn join(cluster: &Cluster, machine: &Machine, node: Value) -> Result<Value> {
    let mut discovery = json!({"apiServerEndpoint": endpoint(cluster, machine)});
    // The importer tries its settings before there are any secrets.
    if let Some(secrets) = &cluster.secrets {
        let agents = credentials::agents(secrets)?;
        discovery["token"] = agents.token.into();
        discovery["caCertHashes"] = json!([format!("sha256:{}", agents.ca_sha256)]);
    }
    Ok(json!({
        "apiVersion": API_VERSION,
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": discovery},
        "nodeRegistration": node,
        "timeouts": {"discovery": "1m"},
    }))
}

fn control_plane(cluster: &Cluster, machine: &Machine, wishes: &Kubernetes) -> Map {
    let network = &cluster.config.network;
    let no_profiling = no_profiling(cluster);
    let controller_args = [&no_profiling[..], &wishes.controller_manager_args].concat();
    yaml::map(json!({
        "apiVersion": API_VERSION,
        "kind": "ClusterConfiguration",
        "kubernetesVersion": format!("v{}", cluster.config.release(Part::Kubeadm).version),
        "controlPlaneEndpoint": endpoint(cluster, machine),
        "networking": {
            "dnsDomain": CLUSTER_DOMAIN,
            "podSubnet": network.pod_cidr,
            "serviceSubnet": network.service_cidr,
        },
        "proxy": {"disabled": true},
        "encryptionAlgorithm": "ECDSA-P256",
        "certificateValidityPeriod": TEN_YEARS,
        "apiServer": api_server(cluster, wishes),
        "controllerManager": {"extraArgs": arguments(&controller_args)},
        "scheduler": {"extraArgs": arguments(&no_profiling)},
    }))
}

/// For each part of the control plane. k3s and RKE2 have it off by themselves.
fn no_profiling(cluster: &Cluster) -> Vec<String> {
    match cluster.config.hardening {
        Hardening::Cis => vec!["profiling=false".into()],
        Hardening::None => Vec::new(),
    }
}

fn api_server(cluster: &Cluster, wishes: &Kubernetes) -> Value {
    let mut args = no_profiling(cluster);
    if let Some(admission) = &wishes.admission {
        args.push(format!(
            "enable-admission-plugins={}",
            admission.plugins.join(",")
        ));
        args.push(format!("admission-control-config-file={ADMISSION}"));
    }
    if wishes.encrypts_secrets {
        args.push(format!("encryption-provider-config={ENCRYPTION}"));
    }
    let mut volumes = Vec::new();
    if wishes.audit_policy.is_some() {
        args.push(format!("audit-policy-file={AUDIT_POLICY}"));
        args.push(format!("audit-log-path={AUDIT_FOLDER}/audit.log"));
        volumes.push(volume("cozybake-audit", AUDIT_FOLDER, false));
    }
    if args.iter().any(|arg| arg.contains(API_FOLDER)) {
        volumes.push(volume("cozybake", API_FOLDER, true));
    }
    args.extend_from_slice(&wishes.api_server_args);
    json!({"certSANs": api_names(cluster), "extraArgs": arguments(&args), "extraVolumes": volumes})
}

fn volume(name: &str, path: &str, is_read_only: bool) -> Value {
    json!({
        "name": name,
        "hostPath": path,
        "mountPath": path,
        "readOnly": is_read_only,
        "pathType": "DirectoryOrCreate",
    })
}

fn name_of(argument: &str) -> &str {
    argument.split_once('=').map_or(argument, |(name, _)| name)
}

/// Each `name=value` as kubeadm spells it.
fn arguments(args: &[String]) -> Vec<Value> {
    let spell = |argument: &String| {
        let (name, value) = argument.split_once('=').unwrap_or((argument, "true"));
        json!({"name": name, "value": value})
    };
    args.iter().map(spell).collect()
}

fn kubelet_args(
    cluster: &Cluster,
    machine: &Machine,
    wishes: &Kubernetes,
    has_kubelet_config: bool,
) -> Result<Vec<String>, Findings> {
    let mut args = vec![format!("node-ip={}", address(machine))];
    args.extend_from_slice(&wishes.kubelet_args);
    let labels: Vec<_> = wishes
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    if !labels.is_empty() {
        args.push(format!("node-labels={}", labels.join(",")));
    }
    let taints: Vec<_> = wishes.taints.iter().map(ToString::to_string).collect();
    if !taints.is_empty() {
        args.push(format!("register-with-taints={}", taints.join(",")));
    }
    if wishes.protects_kernel_defaults {
        args.push("protect-kernel-defaults=true".into());
    }
    if has_kubelet_config {
        // `config` would replace the file that kubeadm writes.
        args.push(format!("config-dir={KUBELET_FOLDER}"));
    }

    let ours = args.clone();
    let own = &machine.kubeadm.kubelet_args;
    for (owner, theirs) in [
        (String::new(), &cluster.config.kubeadm.kubelet_args),
        (format!("{}.", machine.at), own),
    ] {
        for (index, argument) in theirs.iter().enumerate() {
            let name = name_of(argument);
            if ours.iter().any(|our| name_of(our) == name) {
                return Err(refuse_ours(
                    cluster,
                    &format!("{owner}kubeadm.kubelet_args.{index}"),
                    name,
                ));
            }
            args.retain(|earlier| name_of(earlier) != name);
            args.push(argument.to_string());
        }
    }
    Ok(args)
}

/// A KubeletConfiguration to lay over the cluster's, if there is anything to say.
pub(super) fn kubelet(
    cluster: &Cluster,
    machine: &Machine,
    wishes: &Kubernetes,
) -> Result<Option<Map>, Findings> {
    let mut theirs = cluster.config.kubeadm.kubelet_config.clone();
    theirs.extend(machine.kubeadm.kubelet_config.clone());
    if theirs.is_empty() && wishes.kubelet_config.is_none() {
        return Ok(None);
    }
    let mut config = yaml::map(json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
    }));
    config.extend(yaml::map(wishes.kubelet_config.clone().unwrap_or_default()));
    if let Some(key) = yaml::merge(&mut config, &theirs).pop() {
        let at = cluster.origin_of(machine, &format!("kubeadm.kubelet_config.{key}"));
        return Err(refuse_ours(cluster, &at, &key));
    }
    Ok(Some(config))
}

/// It is an error to change one of our values, or to repeat one of our arguments.
fn with_users_keys(mut config: Map, cluster: &Cluster) -> Result<Map, Findings> {
    let theirs = &cluster.config.kubeadm.cluster_config;
    for component in ["apiServer", "controllerManager", "scheduler"] {
        let is_ours = |name| arguments_of(&config, component).any(|(ours, _)| ours == name);
        if let Some((name, _)) = arguments_of(theirs, component).find(|(name, _)| is_ours(*name)) {
            let at = format!("kubeadm.cluster_config.{component}.extraArgs");
            return Err(refuse_ours(cluster, &at, name));
        }
    }
    match yaml::merge(&mut config, theirs).pop() {
        Some(key) => Err(refuse_ours(
            cluster,
            &format!("kubeadm.cluster_config.{key}"),
            &key,
        )),
        None => Ok(config),
    }
}

/// The names and values under a component's `extraArgs`.
pub(super) fn arguments_of<'a>(
    config: &'a Map,
    component: &str,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let args = config
        .get(component)
        .and_then(|settings| settings["extraArgs"].as_array());
    args.into_iter()
        .flatten()
        .filter_map(|arg| Some((arg["name"].as_str()?, arg["value"].as_str()?)))
}

fn refuse_ours(cluster: &Cluster, at: &str, name: &str) -> Findings {
    let message = format!("cozybake sets `{name}` itself");
    cluster.document.refuse(at, message, "remove it here")
}
