//! What the user's own files and commands must leave to the node program.

use crate::engine::Footprint;

const SETTINGS: &str = "set its keys under `k3s.server_config` or `k3s.agent_config`";
const AUTHORITIES: &str = "the certificate authorities come from the secrets file";

pub const FOOTPRINT: Footprint = Footprint {
    written: &[
        ("/etc/rancher/k3s/config.yaml.d/50-address.yaml", SETTINGS),
        ("/etc/rancher/k3s/config.yaml.d/50-label.yaml", SETTINGS),
        ("/etc/rancher/k3s/config.yaml.d/60-server.yaml", SETTINGS),
        ("/var/lib/rancher/k3s/server/tls/client-ca.crt", AUTHORITIES),
        ("/var/lib/rancher/k3s/server/tls/client-ca.key", AUTHORITIES),
        ("/var/lib/rancher/k3s/server/tls/server-ca.crt", AUTHORITIES),
        ("/var/lib/rancher/k3s/server/tls/server-ca.key", AUTHORITIES),
    ],
    installer_marks: &[
        "get.k3s.io",
        "INSTALL_K3S_",
        "k3s-install.sh",
        "k3sup install",
        "k3sup join",
    ],
};
