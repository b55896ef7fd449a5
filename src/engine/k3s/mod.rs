//! k3s and RKE2: one program that runs the control plane, the kubelet and containerd.

mod config_file;
mod flavour;
mod keys;
mod passed_on;
mod rules;
mod token;

use anyhow::Result;
use serde_json::{Value, json};

use super::artifacts::Artifact;
use super::kubernetes::{ImageSources, Kubernetes};
use super::{Engine, Facts, Footprint};
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::findings::Refusal;
use crate::base::values::{Sha256, Word};
use crate::base::yaml::{self, Document, Map, Report};
use crate::catalog::profile::Addon;
use crate::cluster::{Cluster, Machine};
use crate::config::pki::{Authority, Pem};
use crate::config::secrets::{JoinSecrets, Keys, Secrets};
use crate::config::{Api, Config, Role};
use crate::engine::images::{EngineImages, ImageList};
use crate::plan::{File, Plan};
use flavour::{Flavour, K3S, RKE2};

/// The parts of k3s that Cozystack replaces. The last came with k3s 1.37; earlier versions ignore
/// the name, and are then safe to upgrade.
pub const DISABLED: [&str; 5] = [
    "traefik",
    "servicelb",
    "local-storage",
    "metrics-server",
    "gateway-api-crd",
];

const CONFIG: &str = "config.yaml";
const ADMISSION: &str = "admission.yaml";
const AUDIT_POLICY: &str = "audit.yaml";
const KUBELET_CONFIG: &str = "kubelet.yaml";
const REGISTRIES: &str = "registries.yaml";

pub(super) fn is_settings_file(path: &str) -> bool {
    let files = [CONFIG, ADMISSION, AUDIT_POLICY, KUBELET_CONFIG, REGISTRIES];
    [K3S, RKE2]
        .iter()
        .any(|flavour| files.iter().any(|file| flavour.path(file) == path))
}

pub(super) fn pinned_authority(path: &str, bytes: &[u8]) -> Option<Sha256> {
    if path != K3S.path(CONFIG) {
        return None;
    }
    let document = Document::parse(None, str::from_utf8(bytes).ok()?).ok()?;
    token::pinned_authority(document.root.get("token")?.text()?)
}

/// RKE2 names its folders, variables, annotations and packages as k3s does.
pub(super) fn as_rke2(text: &str) -> String {
    text.replace("k3s", "rke2").replace("K3S", "RKE2")
}

pub(super) struct K3sEngine<'a> {
    config: &'a Config,
    flavour: &'static Flavour,
}

impl<'a> K3sEngine<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            flavour: Flavour::of(config),
        }
    }
}

impl Engine for K3sEngine<'_> {
    fn facts(&self) -> Facts {
        let (Self { config, flavour }, section) = (self, self.config.k3s_or_rke2());
        let passed_through = section.server_config.get("embedded-registry");
        let shares_images =
            config.registries.embedded || passed_through.is_some_and(|on| on == true);
        Facts {
            name: flavour.name,
            version: config.release(flavour.program).version,
            is_mirrored: section.url.is_some(),
            kubeconfig: flavour.path(&format!("{}.yaml", flavour.name)),
            join_port: flavour.supervisor_port.unwrap_or(config.api.port()),
            local_api_port: Some(local_api_port(&config.api, flavour)),
            server_label: ("node-role.kubernetes.io/control-plane", "true"),
            image_sharing_port: if shares_images { Some(5001) } else { None },
        }
    }

    fn footprint(&self) -> Footprint {
        let (flavour, mut written) = (self.flavour, Vec::new());
        for file in ["50-address", "50-label", "60-server"] {
            let hint = "set its keys under `server_config` or `agent_config` in the cluster file";
            written.push((flavour.path(&format!("{CONFIG}.d/{file}.yaml")), hint));
        }
        for file in [
            "client-ca.crt",
            "client-ca.key",
            "server-ca.crt",
            "server-ca.key",
        ] {
            let hint = "the certificate authorities come from the secrets file";
            written.push((flavour.data(&format!("server/tls/{file}")), hint));
        }
        Footprint {
            written,
            installer_marks: flavour.installer_marks,
        }
    }

    fn unit(&self, role: Role) -> &'static str {
        match role {
            Role::Server => self.flavour.server_unit,
            Role::Agent => self.flavour.agent_unit,
        }
    }

    fn scripts(&self, _: Role, _: bool) -> &'static [&'static str] {
        self.flavour.script
    }

    /// The command reads config.yaml too, but for the port.
    fn snapshot_options(&self, machine: &Machine) -> Vec<String> {
        let (mut options, passed_on) = (Vec::new(), self.config.passed_on(machine, machine.role));
        for key in ["etcd-s3", "etcd-snapshot-compress"] {
            if passed_on.is_on(key) {
                options.push(format!("--{key}=false"));
            }
        }
        let port = self.config.api.port();
        if port != Api::default().port() {
            options.push(format!("--etcd-server=https://127.0.0.1:{port}"));
        }
        options
    }

    fn artifacts(&self, architecture: Architecture) -> Vec<Artifact> {
        let flavour = self.flavour;
        let artifact = |part, name, file: String, member: Option<&str>| {
            let mut release = self.config.release(part);
            let tag = format!("v{}", release.version).replace('+', "%2B");
            let folder = format!("{}/{tag}", release.url);
            Artifact {
                part,
                architecture,
                name,
                version: release.version,
                recorded_version: tag,
                url: format!("{folder}/{file}"),
                checksums_url: format!("{folder}/sha256sum-{architecture}.txt"),
                digest: release.digests.remove(&architecture),
                member: member.map(String::from),
                own_file_name: None,
            }
        };
        vec![
            artifact(
                flavour.program,
                flavour.name,
                (flavour.program_file)(architecture),
                flavour.member,
            ),
            artifact(
                flavour.images,
                flavour.images_name,
                (flavour.images_file)(architecture),
                None,
            ),
        ]
    }

    fn images(&self, _: &Cluster, architecture: Architecture) -> EngineImages {
        let program = self.artifacts(architecture).remove(0);
        let (folder, _) = program.url.rsplit_once('/').expect("it is in a folder");
        EngineImages {
            certain: Vec::new(),
            list: ImageList::Published {
                url: format!("{folder}/{}", (self.flavour.images_list)(architecture)),
                unused: self.flavour.unused_images,
            },
        }
    }

    fn selinux_policy(&self, of_profile: &Addon) -> Option<Addon> {
        let mut policy = of_profile.clone();
        if self.flavour.name == RKE2.name {
            for package in &mut policy.packages {
                *package = Word(as_rke2(package));
            }
            for repository in &mut policy.repositories {
                repository.name.0 = as_rke2(&repository.name);
                repository.url = as_rke2(&repository.url);
            }
        }
        Some(policy)
    }

    fn admin_authority<'k>(&self, keys: &Keys<'k>) -> &'k Authority {
        keys.client_ca
    }

    fn read_join(&self, token_file: &str, ca: Option<&Pem>) -> Result<JoinSecrets, Refusal> {
        token::read_join(
            token_file,
            ca,
            &self.flavour.data("server/tls/server-ca.crt"),
        )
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
            let admission = wishes.admission.as_ref();
            documents.push((
                ADMISSION,
                admission.map(|admission| admission.config.clone()),
            ));
            documents.push((AUDIT_POLICY, wishes.audit_policy.clone()));
        }
        for (file, document) in documents {
            if let Some(document) = document {
                plan.add_file(
                    self.flavour.path(file),
                    File::private(yaml::to_string(&document)),
                )?;
            }
        }
        if let Some(secrets) = &cluster.secrets {
            add_secrets(secrets, machine, plan)?;
        }

        let unit = self.unit(machine.role);
        let context = json!({
            "name": self.flavour.name,
            "bin": machine.profile.bin_dir,
            "role": machine.role,
            "has_bridge_plugin": wishes.has_bridge_plugin,
        });
        plan.add_unit(unit, assets::template("units/k3s.service", context)?)?;
        super::add_environment(unit, wishes, plan)
    }
}

/// That of the API server itself, or of an agent's balancer. A supervisor that shares the API's
/// port passes it on to the next one.
fn local_api_port(api: &Api, flavour: &Flavour) -> u16 {
    match flavour.supervisor_port {
        Some(_) => api.port(),
        None => api.port().saturating_add(1),
    }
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
        let keys = secrets.keys()?;
        for (name, authority) in [("server-ca", keys.server_ca), ("client-ca", keys.client_ca)] {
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
