//! k3s: one program that holds the control plane, the kubelet and containerd.

mod config_file;
mod footprint;
mod keys;
mod passed_on;
mod rules;

use anyhow::Result;
use serde_json::{Value, json};

use super::artifacts::Artifact;
use super::kubernetes::{ImageSources, Kubernetes};
use super::{Engine, Facts};
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::values::Sha256;
use crate::base::yaml::{self, Document, Map, Report};
use crate::cluster::{Cluster, Machine};
use crate::config::lock::Part;
use crate::config::secrets::Secrets;
use crate::config::{Api, Config, Role};
use crate::plan::{File, Plan, UNIT_FOLDER};

/// The parts of k3s that Cozystack replaces. The last came with k3s 1.37; earlier versions ignore
/// the name, and are then safe to upgrade.
pub const DISABLED: [&str; 5] = [
    "traefik",
    "servicelb",
    "local-storage",
    "metrics-server",
    "gateway-api-crd",
];

pub(super) const CONFIG: &str = "/etc/rancher/k3s/config.yaml";
const ADMISSION: &str = "/etc/rancher/k3s/admission.yaml";
const AUDIT_POLICY: &str = "/etc/rancher/k3s/audit.yaml";
const KUBELET_CONFIG: &str = "/etc/rancher/k3s/kubelet.yaml";
const REGISTRIES: &str = "/etc/rancher/k3s/registries.yaml";
pub(super) const SETTINGS_FILES: [&str; 5] =
    [CONFIG, ADMISSION, AUDIT_POLICY, KUBELET_CONFIG, REGISTRIES];

/// From the token, which reads `K10`, the hash, and then `::`.
pub(super) fn pinned_authority(path: &str, bytes: &[u8]) -> Option<Sha256> {
    if path != CONFIG {
        return None;
    }
    let document = Document::parse(None, str::from_utf8(bytes).ok()?).ok()?;
    let token = document.root.get("token")?.text()?;
    let (hash, _) = token.strip_prefix("K10")?.split_once("::")?;
    hash.parse().ok()
}

pub(super) struct K3sEngine<'a> {
    pub config: &'a Config,
}

impl Engine for K3sEngine<'_> {
    fn facts(&self) -> Facts {
        let Config {
            k3s,
            registries,
            api,
            ..
        } = self.config;
        let is_passed_through = k3s
            .server_config
            .get("embedded-registry")
            .is_some_and(|on| on == true);
        Facts {
            name: "k3s",
            version: k3s.release().version,
            is_mirrored: k3s.url.is_some(),
            script: "engine/k3s",
            footprint: footprint::FOOTPRINT,
            kubeconfig: "/etc/rancher/k3s/k3s.yaml",
            local_api_port: local_api_port(api),
            server_label: ("node-role.kubernetes.io/control-plane", "true"),
            image_sharing_port: if registries.embedded || is_passed_through {
                Some(5001)
            } else {
                None
            },
        }
    }

    fn unit(&self, role: Role) -> &'static str {
        match role {
            Role::Server => "k3s.service",
            Role::Agent => "k3s-agent.service",
        }
    }

    fn artifacts(&self, architecture: Architecture) -> Vec<Artifact> {
        let mut release = self.config.k3s.release();
        let tag = format!("v{}", release.version).replace('+', "%2B");
        let folder = format!("{}/{tag}", release.url);
        let program = Artifact {
            part: Part::Engine,
            architecture,
            name: "k3s",
            version: release.version,
            recorded_version: tag,
            url: match architecture {
                Architecture::Amd64 => format!("{folder}/k3s"),
                Architecture::Arm64 => format!("{folder}/k3s-arm64"),
            },
            checksums_url: format!("{folder}/sha256sum-{architecture}.txt"),
            digest: release.digests.remove(&architecture),
            member: None,
        };
        let lock = self
            .config
            .bundle
            .as_ref()
            .and_then(|bundle| bundle.lock.as_ref());
        let images = Artifact {
            part: Part::EngineImages,
            name: "k3s-images",
            url: format!("{folder}/k3s-airgap-images-{architecture}.tar.zst"),
            digest: lock
                .and_then(|lock| lock.engine_images.sha256.get(&architecture))
                .cloned(),
            ..program.clone()
        };
        vec![program, images]
    }

    fn check(&self, cluster: &Cluster, report: &mut Report) {
        rules::check(cluster, report);
    }

    fn awaits_cloud_controller(&self, cluster: &Cluster) -> bool {
        config_file::awaits_cloud_controller(cluster)
    }

    fn configure(
        &self,
        cluster: &Cluster,
        machine: &Machine,
        wishes: &Kubernetes,
        plan: &mut Plan,
    ) -> Result<()> {
        let mut documents = vec![
            (
                CONFIG,
                Some(config_file::of(cluster, machine, wishes)?.into()),
            ),
            (KUBELET_CONFIG, wishes.kubelet_config.clone()),
            (REGISTRIES, registries(&wishes.images)),
        ];
        if machine.role == Role::Server {
            documents.push((
                ADMISSION,
                wishes
                    .admission
                    .as_ref()
                    .map(|admission| admission.config.clone()),
            ));
            documents.push((AUDIT_POLICY, wishes.audit_policy.clone()));
        }
        for (path, document) in documents {
            if let Some(document) = document {
                plan.add_file(path, File::private(yaml::to_string(&document)))?;
            }
        }
        if let Some(secrets) = &cluster.secrets {
            add_secrets(secrets, machine, plan)?;
        }

        let unit = self.unit(machine.role);
        let context = json!({
            "bin": machine.profile.bin_dir,
            "role": machine.role,
            "has_bridge_plugin": wishes.has_bridge_plugin,
        });
        plan.add_unit(unit, assets::template("units/k3s.service", context)?)?;
        if !wishes.environment.is_empty() {
            let lines: String = wishes
                .environment
                .iter()
                .map(|(name, value)| format!("{name}={value}\n"))
                .collect();
            plan.add_file(format!("{UNIT_FOLDER}/{unit}.env"), File::private(lines))?;
        }
        Ok(())
    }
}

/// That of the API server itself, or of an agent's balancer.
fn local_api_port(api: &Api) -> u16 {
    api.port().saturating_add(1)
}

fn registries(images: &ImageSources) -> Option<Value> {
    let (mut mirrors, mut configs) = (Map::new(), Map::new());
    for (registry, urls) in &images.mirrors {
        mirrors.insert(registry.to_string(), json!({"endpoint": urls}));
    }
    // Nodes share the images of the registries that are listed here.
    if images.is_shared_between_nodes {
        mirrors.entry("*").or_insert(json!({}));
    }
    for login in &images.logins {
        configs.insert(
            login.host.clone(),
            json!({"auth": {"username": login.username, "password": login.password}}),
        );
    }
    if mirrors.is_empty() && configs.is_empty() {
        return None;
    }
    Some(json!({"mirrors": mirrors, "configs": configs}))
}

fn add_secrets(secrets: &Secrets, machine: &Machine, plan: &mut Plan) -> Result<()> {
    // The cluster remembers each node's password, so a rebuilt node must have the same one.
    let password = secrets.derive("node-password", &machine.name);
    plan.add_file("/etc/rancher/node/password", File::private(password + "\n"))?;
    if machine.is_founder {
        for (name, authority) in [
            ("server-ca", &secrets.server_ca),
            ("client-ca", &secrets.client_ca),
        ] {
            plan.add_file(
                format!("/etc/cozybake/ca/{name}.crt"),
                File::private(authority.cert.as_str()),
            )?;
            plan.add_file(
                format!("/etc/cozybake/ca/{name}.key"),
                File::private(authority.key.as_str()),
            )?;
        }
    }
    Ok(())
}
