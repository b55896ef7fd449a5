//! containerd's settings, and a `hosts.toml` for each registry that has mirrors.

use anyhow::Result;
use serde_json::json;

use crate::base::values::Url;
use crate::base::yaml::Map;
use crate::cluster::Cluster;
use crate::engine::kubernetes::Kubernetes;
use crate::plan::{File, Plan};

pub(super) const CONFIG: &str = "/etc/containerd/config.toml";
const HOSTS_FOLDER: &str = "/etc/containerd/certs.d";
pub(super) const DEFAULT_REPOSITORY: &str = "registry.k8s.io";

/// Where the control plane's images come from.
pub(super) fn repository(cluster: &Cluster) -> &str {
    let own = cluster.config.kubeadm.cluster_config.get("imageRepository");
    own.and_then(|own| own.as_str())
        .unwrap_or(DEFAULT_REPOSITORY)
}

pub(super) fn sandbox_image(cluster: &Cluster) -> String {
    format!("{}/pause:3.10.1", repository(cluster))
}

pub(super) fn add(cluster: &Cluster, wishes: &Kubernetes, plan: &mut Plan) -> Result<()> {
    let mut registry = json!({"config_path": HOSTS_FOLDER});
    for login in &wishes.images.logins {
        registry["configs"][&login.host]["auth"] =
            json!({"username": login.username, "password": login.password});
    }
    // Every containerd since 1.3 reads version 2.
    let config = json!({
        "version": 2,
        "plugins": {"io.containerd.grpc.v1.cri": {
            "sandbox_image": sandbox_image(cluster),
            "device_ownership_from_security_context": wishes.devices_belong_to_pod_user,
            // Without it, a power cut can leave a pulled image with empty files.
            "image_pull_with_sync_fs": true,
            "containerd": {"runtimes": {"runc": {
                "runtime_type": "io.containerd.runc.v2",
                "options": {"SystemdCgroup": true},
            }}},
            "registry": registry,
        }},
    });
    plan.add_file(CONFIG, File::private(toml::to_string(&config)?))?;

    for (registry, mirrors) in &wishes.images.mirrors {
        let folder = if registry.as_str() == "*" {
            "_default"
        } else {
            registry
        };
        let hosts = hosts(mirrors, wishes.images.uses_only_mirrors);
        let path = format!("{HOSTS_FOLDER}/{folder}/hosts.toml");
        plan.add_file(path, File::public(toml::to_string(&hosts)?))?;
    }
    Ok(())
}

/// containerd tries each `host` in order and then `server`, which is the registry itself unless
/// another is named.
fn hosts(mirrors: &[Url], uses_only_mirrors: bool) -> Map {
    let (mut file, mut hosts) = (Map::new(), Map::new());
    for mirror in mirrors {
        // As under k3s, a mirror's own path is used as it stands, with no `/v2` added.
        let has_path = url::Url::parse(mirror).is_ok_and(|url| url.path() != "/");
        let settings = json!({"capabilities": ["pull", "resolve"], "override_path": has_path});
        hosts.insert(mirror.to_string(), settings);
        if uses_only_mirrors {
            file.insert("server".into(), json!(mirror));
            file.insert("override_path".into(), has_path.into());
        }
    }
    file.insert("host".into(), hosts.into());
    file
}
