//! What the first server says once the platform is done.

use crate::cluster::Cluster;
use crate::engine::{self, FOUND_AT_BOOT};
use crate::features::Draft;

pub const TOKEN_COMMAND: &str =
    "kubectl -n tenant-root get secret tenant-root -o go-template='{{.data.token | base64decode}}'";

pub fn dashboard_host(cluster: &Cluster) -> String {
    let root = cluster.config.cozystack.root_host.as_ref();
    format!("dashboard.{}", root.map_or("example.org", |host| host))
}

pub fn add(draft: &mut Draft) {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.cozystack);
    if !draft.machine.is_founder || !settings.creates_package() {
        return;
    }
    let own = draft.machine.ip.map(|ip| ip.to_string());
    let own = own.unwrap_or(FOUND_AT_BOOT.into());
    let ingress = match settings.external_ips.first() {
        _ if settings.ingress_on_servers => own.clone(),
        Some(address) => address.to_string(),
        None => "the ingress".into(),
    };
    let mut lines = Vec::new();
    if settings.ingress {
        let host = dashboard_host(cluster);
        lines.push(format!("dashboard: point https://{host} at {ingress}"));
        lines.push(format!("to log in there, run {TOKEN_COMMAND}"));
    } else {
        lines.push("dashboard: off, as the ingress is".into());
    }
    lines.push(if cluster.secrets.is_some() {
        "from another machine: cozybake kubeconfig".into()
    } else {
        let kubeconfig = engine::of(&cluster.config).facts().kubeconfig;
        let port = cluster.config.api.port();
        format!(
            "from another machine: copy {kubeconfig}; kubectl -s https://{own}:{port} --tls-server-name kubernetes"
        )
    });
    draft.scripts.push("welcome");
    draft.env.extend("WELCOME", lines);
}
