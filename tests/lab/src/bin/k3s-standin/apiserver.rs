//! The real kube-apiserver, on loopback, one port above the supervisor.

use anyhow::Result;
use rcgen::KeyPair;

use crate::bootstrap::ENCRYPTION;
use crate::config::Config;
use crate::parts::{self, Parts};
use crate::pki::{Leaf, TLS};
use crate::system;

pub fn start(
    parts: &mut Parts,
    config: &Config,
    port: u16,
    ip: &str,
    serving: &Leaf,
    client: &Leaf,
) -> Result<()> {
    let file = |name: &str| format!("{TLS}/{name}");
    system::write(&file("serving-kube-apiserver.crt"), &serving.certificate)?;
    system::write(&file("serving-kube-apiserver.key"), &serving.key)?;
    system::write(&file("client-kube-apiserver.crt"), &client.certificate)?;
    system::write(&file("client-kube-apiserver.key"), &client.key)?;
    system::write(
        &file("service.pub"),
        &KeyPair::from_pem(&system::read(&file("service.key"))?)?.public_key_pem(),
    )?;
    let settings = config.critical();
    let mut flags = vec![
        ("advertise-address", ip.into()),
        ("allow-privileged", "true".into()),
        ("anonymous-auth", "false".into()),
        ("authorization-mode", "Node,RBAC".into()),
        ("bind-address", "127.0.0.1".into()),
        ("client-ca-file", file("client-ca.crt")),
        ("enable-admission-plugins", "NodeRestriction".into()),
        ("etcd-servers", "http://127.0.0.1:2379".into()),
        ("kubelet-certificate-authority", file("server-ca.crt")),
        (
            "kubelet-client-certificate",
            file("client-kube-apiserver.crt"),
        ),
        ("kubelet-client-key", file("client-kube-apiserver.key")),
        ("kubelet-preferred-address-types", "InternalIP".into()),
        ("secure-port", port.to_string()),
        (
            "service-account-issuer",
            format!(
                "https://kubernetes.default.svc.{}",
                settings["cluster-domain"]
            ),
        ),
        ("service-account-key-file", file("service.pub")),
        ("service-account-signing-key-file", file("service.key")),
        ("service-cluster-ip-range", settings["service-cidr"].clone()),
        ("tls-cert-file", file("serving-kube-apiserver.crt")),
        ("tls-private-key-file", file("serving-kube-apiserver.key")),
        // These only save the lab's processors.
        ("enable-priority-and-fairness", "false".into()),
        ("endpoint-reconciler-type", "none".into()),
        ("watch-cache", "false".into()),
    ];
    if config.enabled("secrets-encryption") {
        flags.push(("encryption-provider-config", ENCRYPTION.into()));
    }
    parts.start(
        "kube-apiserver",
        parts::spelt(parts::flags(flags, config.list("kube-apiserver-arg"))),
    )
}
