//! Clusters that people would really run.

use crate::common::{ED25519_KEY, Project};
use cozybake::for_tests::Sha256;

pub const RSA_4096_KEYS: &str = include_str!("../fixtures/rsa-4096.pub");
pub const SITE_CA: &str = include_str!("../fixtures/site-ca.pem");

const SERVERS: &str = "\
nodes:
  - {name: server-1, role: server, ip: 10.0.0.10, data_disks: [/dev/nvme1n1]}
  - {name: server-2, role: server, ip: 10.0.0.11, data_disks: [/dev/nvme1n1]}
  - {name: server-3, role: server, ip: 10.0.0.12, data_disks: [/dev/nvme1n1]}
";

/// Three servers with a disk each, a root host, ingress and a key.
pub fn usual(distro: &str, provider: &str, more: &str) -> Project {
    Project::new(&format!(
        "distro: {distro}
provider: {provider}
ssh_authorized_keys: [{ED25519_KEY}]
cozystack: {{root_host: cozy.example.com, external_ips: [10.0.0.10], ingress: true}}
{SERVERS}{more}"
    ))
}

/// The same at a company, with all that its site asks for.
pub fn full(distro: &str, provider: &str, more: &str) -> Project {
    let keys = serde_json::json!(RSA_4096_KEYS.lines().collect::<Vec<_>>());
    let own = match distro {
        "flatcar" | "fcos" | "microos" => "ignition: [company.ign]",
        _ => "cloud_config: [company.yaml]",
    };
    // It needs replicated volumes.
    let monitoring = !matches!(distro, "fcos" | "microos");
    let project = Project::new(&format!(
        "distro: {distro}
provider: {provider}
ssh_authorized_keys: {keys}
api: {{vip: 10.0.0.5}}
load_balancer: {{addresses: [10.0.0.200-10.0.0.250]}}
cozystack:
  {{root_host: cozy.example.com, ingress: true, monitoring: {monitoring}, etcd: true, object_storage: true, oidc: true}}
hardening: cis
proxy: {{url: 'http://proxy.example.com:3128', no_proxy: [.example.com]}}
registries: {{mirrors: {{docker.io: ['https://mirror.example.com']}}}}
host: {{ntp_servers: [ntp1.example.com, ntp2.example.com], ca_certificates: [ca.pem]}}
{own}
{SERVERS}{more}"
    ));
    let text = noise(2048);
    let file = format!(r#"{{"path": "/etc/company", "contents": {{"source": "data:,{text}"}}}}"#);
    project
        .write("ca.pem", SITE_CA)
        .write(
            "company.yaml",
            format!("#cloud-config\nwrite_files: [{{path: /etc/company, content: x{text}}}]\n"),
        )
        .write(
            "company.ign",
            format!(r#"{{"ignition": {{"version": "3.3.0"}}, "storage": {{"files": [{file}]}}}}"#),
        );
    project
}

/// Hex digits, which compress only by half.
pub fn noise(length: usize) -> String {
    (0..length / 64)
        .map(|index| Sha256::of(index.to_string()).0)
        .collect()
}
