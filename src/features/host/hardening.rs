//! `hardening: cis`: the settings of the CIS benchmark, as far as Cozystack allows.

use serde_json::json;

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

pub fn add(
    Draft {
        cluster,
        machine,
        env,
        kubernetes,
        ..
    }: &mut Draft,
) {
    if cluster.config.hardening == Hardening::None {
        return;
    }
    let suites = ["ECDSA", "RSA"].map(|key| {
        CIPHERS
            .map(|cipher| format!("TLS_ECDHE_{key}_WITH_{cipher}"))
            .join(",")
    });
    let ciphers = format!("tls-cipher-suites={}", suites.join(","));
    env.extend("EXTRA_SYSCTLS", KERNEL_DEFAULTS);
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
