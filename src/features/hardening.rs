//! `hardening: cis`: the k3s hardening guide's settings, as far as Cozystack allows.

use anyhow::Result;
use serde_json::json;

use super::Draft;
use crate::config::Role;
use crate::config::hardening::Hardening;
use crate::plan::File;
use crate::yaml;

const ADMISSION: &str = "/etc/rancher/k3s/admission.yaml";
const AUDIT_POLICY: &str = "/etc/rancher/k3s/audit.yaml";
/// With `protect-kernel-defaults`, the kubelet exits unless it finds these.
const KERNEL_DEFAULTS: [&str; 4] =
    ["vm.panic_on_oom=0", "vm.overcommit_memory=1", "kernel.panic=10", "kernel.panic_on_oops=1"];
const CIPHERS: [&str; 3] = ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305"];

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    if draft.cluster.config.hardening == Hardening::None {
        return Ok(());
    }
    let suites = ["ECDSA", "RSA"].map(|key| CIPHERS.map(|cipher| format!("TLS_ECDHE_{key}_WITH_{cipher}")).join(","));
    let ciphers = format!("tls-cipher-suites={}", suites.join(","));
    draft.env.extend("EXTRA_SYSCTLS", KERNEL_DEFAULTS);
    draft.add_k3s(
        json!({"protect-kernel-defaults": true, "kubelet-arg": ["streaming-connection-idle-timeout=5m", ciphers]}),
    );
    if draft.machine.role == Role::Agent {
        return Ok(());
    }
    draft.add_k3s(json!({
        "secrets-encryption": true,
        "kube-controller-manager-arg": ["terminated-pod-gc-threshold=100"],
        "kube-apiserver-arg": [
            "enable-admission-plugins=NodeRestriction,EventRateLimit",
            format!("admission-control-config-file={ADMISSION}"),
            format!("audit-policy-file={AUDIT_POLICY}"),
            "audit-log-path=/var/lib/rancher/k3s/server/logs/audit.log",
            "audit-log-maxage=30",
            "audit-log-maxbackup=10",
            "audit-log-maxsize=100",
            "service-account-extend-token-expiration=false",
            ciphers,
        ],
    }));
    // `baseline` is what Cozystack is built for on Talos. Its installer's hook needs the host network, in kube-system.
    let pod_security = json!({
        "apiVersion": "pod-security.admission.config.k8s.io/v1",
        "kind": "PodSecurityConfiguration",
        "defaults": {"enforce": "baseline", "audit": "restricted", "warn": "restricted"},
        "exemptions": {"namespaces": ["kube-system"]},
    });
    let event_limits = json!({
        "apiVersion": "eventratelimit.admission.k8s.io/v1alpha1",
        "kind": "Configuration",
        "limits": [{"type": "Server", "qps": 5000, "burst": 20000}, {"type": "Namespace", "qps": 50, "burst": 500}],
    });
    let plugins = json!([{"name": "PodSecurity", "configuration": pod_security}, {"name": "EventRateLimit", "configuration": event_limits}]);
    let admission =
        json!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": plugins});
    // Metadata only, so that no Secret's contents are logged.
    let audit = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [{"level": "Metadata"}]});
    draft.plan.add_file(ADMISSION, File::private(yaml::to_string(&admission)))?;
    Ok(draft.plan.add_file(AUDIT_POLICY, File::private(yaml::to_string(&audit)))?)
}
