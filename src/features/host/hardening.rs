//! `hardening: cis`: the settings of the CIS benchmark, as far as Cozystack allows, and the rules
//! for what a user sets against them.

use serde_json::json;

use crate::base::yaml::Report;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::config::hardening::Hardening;
use crate::engine::kubernetes::Admission;
use crate::features::{Draft, objects};

/// The kubelet exits unless it finds these.
const KERNEL_DEFAULTS: [&str; 4] = [
    "vm.panic_on_oom=0",
    "vm.overcommit_memory=1",
    "kernel.panic=10",
    "kernel.panic_on_oops=1",
];
const CIPHERS: [&str; 3] = [
    "AES_128_GCM_SHA256",
    "AES_256_GCM_SHA384",
    "CHACHA20_POLY1305",
];
const API_SERVER_ARGS: [&str; 4] = [
    "audit-log-maxage=30",
    "audit-log-maxbackup=10",
    "audit-log-maxsize=100",
    "service-account-extend-token-expiration=false",
];

fn needs_kernel_defaults(cluster: &Cluster, machine: &Machine) -> bool {
    let config = &cluster.config;
    config.hardening != Hardening::None
        || config
            .passed_on(machine, machine.role)
            .protects_kernel_defaults()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    for machine in &cluster.machines {
        check_sysctls(cluster, machine, report);
        if machine.host.metadata_guard == Some(false) && serves_secrets_as_metadata(cluster) {
            report.warn(
                cluster.origin_of(machine, "host.metadata_guard"),
                "any pod can read the node's user-data, and the cluster's tokens in it",
                "set `payload.url`, and delete each payload once its machine has booted",
            );
        }
    }
}

fn serves_secrets_as_metadata(cluster: &Cluster) -> bool {
    use Provider::{Kubevirt, Metal, Proxmox, Vmware};
    let config = &cluster.config;
    config.payload.url.is_none() && !matches!(config.provider, Metal | Proxmox | Vmware | Kubevirt)
}

fn check_sysctls(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    for (key, value) in &machine.host.sysctls {
        let at = || {
            let is_inherited = cluster.config.host.sysctls.get(key) == Some(value);
            let owner = if is_inherited {
                String::new()
            } else {
                format!("{}.", machine.at)
            };
            format!("{owner}host.sysctls.{key}")
        };
        let setting = format!("{key}={value}");
        let needed = KERNEL_DEFAULTS
            .iter()
            .find(|it| it.starts_with(&format!("{key}=")));
        if let Some(needed) = needed.filter(|needed| **needed != setting)
            && needs_kernel_defaults(cluster, machine)
        {
            let message = format!(
                "with protected kernel defaults, the kubelet exits unless it finds `{needed}`"
            );
            report.error(at(), message, "remove it");
        } else if ["net.ipv4.ip_forward=0", "net.ipv4.conf.all.forwarding=0"]
            .contains(&setting.as_str())
        {
            report.warn(
                at(),
                "without forwarding, pods reach nothing beyond their node",
                "remove it",
            );
        }
    }
}

pub fn add(
    Draft {
        cluster,
        machine,
        env,
        kubernetes,
        ..
    }: &mut Draft,
) {
    if needs_kernel_defaults(cluster, machine) {
        env.extend("EXTRA_SYSCTLS", KERNEL_DEFAULTS);
    }
    if cluster.config.hardening == Hardening::None {
        return;
    }
    let suites = ["ECDSA", "RSA"].map(|key| {
        CIPHERS
            .map(|cipher| format!("TLS_ECDHE_{key}_WITH_{cipher}"))
            .join(",")
    });
    let ciphers = format!("tls-cipher-suites={}", suites.join(","));
    kubernetes.protects_kernel_defaults = true;
    kubernetes
        .kubelet_args
        .push("streaming-connection-idle-timeout=5m".into());
    kubernetes.kubelet_args.push(ciphers.clone());
    if machine.role == Role::Agent {
        return;
    }
    kubernetes.encrypts_secrets = true;
    kubernetes
        .controller_manager_args
        .push("terminated-pod-gc-threshold=100".into());
    kubernetes
        .api_server_args
        .extend(API_SERVER_ARGS.map(String::from));
    kubernetes.api_server_args.push(ciphers);
    kubernetes.admission = Some(Admission {
        plugins: vec!["NodeRestriction", "EventRateLimit"],
        config: objects::from_template("admission", json!({})).remove(0),
    });
    kubernetes.audit_policy = Some(objects::from_template("audit-policy", json!({})).remove(0));
}
