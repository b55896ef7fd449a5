//! kubeadm: the kubelet, containerd and runc as programs of their own, and the control plane as pods.

mod config_file;
mod containerd;
mod credentials;
mod images;
mod rules;

use anyhow::Result;
use serde_json::{Value, json};

use super::artifacts::Artifact;
use super::kubernetes::Kubernetes;
use super::{Engine, Facts, Footprint, objects};
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::findings::Refusal;
use crate::base::values::file_name;
use crate::base::yaml::{self, Report};
use crate::catalog::profile::Addon;
use crate::cluster::{Cluster, Machine};
use crate::config::engine::Part;
use crate::config::pki::{Authority, Pem};
use crate::config::secrets::{JoinSecrets, Keys};
use crate::config::{Config, Role};
use crate::engine::images::EngineImages;
use crate::plan::{File, Plan};

const UNIT: &str = "kubeadm.service";
/// The node program fills in what only the machine knows.
const CONFIG: &str = "/etc/cozybake/kubeadm.yaml";
const OBJECTS: &str = "/etc/cozybake/kubeadm-objects.yaml";
const STATIC_PODS: &str = "/etc/cozybake/pods";
/// The API server's pod can read this folder.
const API_FOLDER: &str = "/etc/kubernetes/cozybake";
const ADMISSION: &str = "/etc/kubernetes/cozybake/admission.yaml";
const AUDIT_POLICY: &str = "/etc/kubernetes/cozybake/audit.yaml";
const ENCRYPTION: &str = "/etc/kubernetes/cozybake/encryption.yaml";
const KUBELET_FOLDER: &str = "/etc/kubernetes/kubelet.conf.d";
const KUBELET_CONFIG: &str = "/etc/kubernetes/kubelet.conf.d/50-cozybake.conf";
pub(super) const SETTINGS_FILES: [&str; 6] = [
    CONFIG,
    OBJECTS,
    ADMISSION,
    AUDIT_POLICY,
    KUBELET_CONFIG,
    containerd::CONFIG,
];

pub(super) struct KubeadmEngine<'a> {
    pub config: &'a Config,
}

impl Engine for KubeadmEngine<'_> {
    fn facts(&self) -> Facts {
        Facts {
            name: "kubeadm",
            version: self.config.release(Part::Kubeadm).version,
            is_mirrored: self.config.kubeadm.url.is_some(),
            kubeconfig: "/etc/kubernetes/admin.conf".into(),
            join_port: self.config.api.port(),
            local_api_port: None,
            server_label: ("node-role.kubernetes.io/control-plane", "true"),
            image_sharing_port: None,
        }
    }

    fn footprint(&self) -> Footprint {
        let paths = [
            "manifests",
            "pki",
            "admin.conf",
            "kubelet.conf",
            "super-admin.conf",
        ];
        let hint = "kubeadm removes this while it sets the node up; give the file another path";
        let mut written = Vec::from(paths.map(|path| (format!("/etc/kubernetes/{path}"), hint)));
        written.push(("/var/lib/kubelet".into(), hint));
        written.push(("/var/lib/etcd".into(), hint));
        Footprint {
            written,
            installer_marks: &["kubeadm init", "kubeadm join", "pkgs.k8s.io"],
        }
    }

    fn unit(&self, _: Role) -> &'static str {
        UNIT
    }

    fn scripts(&self, role: Role, has_secrets: bool) -> &'static [&'static str] {
        match (role, has_secrets) {
            (Role::Agent, _) => &["engine/kubeadm", "engine/kubeadm-agent"],
            (Role::Server, false) => &["engine/kubeadm", "engine/kubeadm-alone"],
            (Role::Server, true) => &[
                "engine/kubeadm",
                "engine/kubeadm-server",
                "engine/kubeadm-etcd",
                "engine/kubeadm-admit",
                "engine/kubeadm-snapshots",
            ],
        }
    }

    fn snapshot_options(&self, _: &Machine) -> Vec<String> {
        Vec::new()
    }

    fn artifacts(&self, architecture: Architecture) -> Vec<Artifact> {
        let mut artifacts = Vec::new();
        for (part, name) in [
            (Part::Kubeadm, "kubeadm"),
            (Part::Kubelet, "kubelet"),
            (Part::Kubectl, "kubectl"),
        ] {
            let path = |_: &_| format!("bin/linux/{architecture}/{name}");
            let mut artifact = self.artifact(part, name, architecture, path);
            artifact.checksums_url += ".sha256";
            artifact.own_file_name = Some(format!("{name}-{architecture}"));
            artifacts.push(artifact);
        }

        // The other build needs a newer glibc than EL8 and EL9 have.
        let path = |version: &_| format!("containerd-static-{version}-linux-{architecture}.tar.gz");
        let mut containerd = self.artifact(Part::Containerd, "containerd", architecture, path);
        containerd.checksums_url += ".sha256sum";
        containerd.member = Some("bin/containerd,bin/containerd-shim-runc-v2,bin/ctr".into());

        let path = |_: &_| format!("runc.{architecture}");
        let mut runc = self.artifact(Part::Runc, "runc", architecture, path);
        runc.checksums_url = runc.url.replace(file_name(&runc.url), "runc.sha256sum");

        artifacts.extend([containerd, runc]);
        artifacts
    }

    /// Unlike k3s's, these programs need no policy of their own: they run unconfined.
    fn images(&self, cluster: &Cluster, architecture: Architecture) -> EngineImages {
        let mut programs = self.artifacts(architecture).into_iter();
        let kubeadm = programs.find(|program| program.part == Part::Kubeadm);
        images::list(cluster, kubeadm.expect("it is one of them"))
    }

    fn selinux_policy(&self, _: &Addon) -> Option<Addon> {
        None
    }

    fn admin_authority<'k>(&self, keys: &Keys<'k>) -> &'k Authority {
        keys.server_ca
    }

    fn read_join(&self, token_file: &str, ca: Option<&Pem>) -> Result<JoinSecrets, Refusal> {
        credentials::read_join(token_file, ca)
    }

    fn check(&self, cluster: &Cluster, report: &mut Report) {
        rules::check(cluster, report);
    }

    fn awaits_cloud_controller(&self, cluster: &Cluster) -> bool {
        let mut args = cluster.config.kubeadm.kubelet_args.iter();
        args.any(|argument| argument.as_str() == "cloud-provider=external")
    }

    fn configure(
        &self,
        cluster: &Cluster,
        machine: &Machine,
        wishes: &Kubernetes,
        plan: &mut Plan,
    ) -> Result<()> {
        let kubelet_config = config_file::kubelet(cluster, machine, wishes)?;
        let documents = config_file::of(cluster, machine, wishes, kubelet_config.is_some())?;
        plan.add_file(CONFIG, File::private(objects::to_text(&documents)))?;
        if let Some(config) = kubelet_config {
            plan.add_file(KUBELET_CONFIG, File::private(yaml::to_string(&config)))?;
        }
        if machine.role == Role::Server {
            add_server_files(cluster, machine, wishes, plan)?;
        }
        containerd::add(cluster, wishes, plan)?;
        for unit in [UNIT, "kubelet.service", "containerd.service"] {
            let context = json!({"bin": machine.profile.bin_dir});
            plan.add_unit(unit, assets::template(&format!("units/{unit}"), context)?)?;
        }
        super::add_environment(UNIT, wishes, plan)
    }
}

impl KubeadmEngine<'_> {
    /// One that is at `path` in its version's folder, with its own URL as that of its checksums.
    fn artifact(
        &self,
        part: Part,
        name: &'static str,
        architecture: Architecture,
        path: impl Fn(&semver::Version) -> String,
    ) -> Artifact {
        let mut release = self.config.release(part);
        let url = format!(
            "{}/v{}/{}",
            release.url,
            release.version,
            path(&release.version)
        );
        Artifact {
            part,
            architecture,
            name,
            recorded_version: format!("v{}", release.version),
            version: release.version,
            checksums_url: url.clone(),
            url,
            digest: release.digests.remove(&architecture),
            member: None,
            own_file_name: None,
        }
    }
}

fn add_server_files(
    cluster: &Cluster,
    machine: &Machine,
    wishes: &Kubernetes,
    plan: &mut Plan,
) -> Result<()> {
    let mut documents: Vec<(String, Value)> = Vec::new();
    if let Some(admission) = &wishes.admission {
        documents.push((ADMISSION.into(), admission.config.clone()));
    }
    if let Some(policy) = &wishes.audit_policy {
        documents.push((AUDIT_POLICY.into(), policy.clone()));
    }
    for (name, pod) in &wishes.static_pods {
        documents.push((format!("{STATIC_PODS}/{name}.yaml"), pod.clone()));
    }
    if let Some(secrets) = &cluster.secrets {
        for (name, pem) in credentials::shared_files(secrets)? {
            plan.add_file(format!("/etc/cozybake/ca/{name}"), File::private(pem))?;
        }
        if wishes.encrypts_secrets {
            documents.push((ENCRYPTION.into(), credentials::encryption(secrets)));
        }
        let endpoint = config_file::endpoint(cluster, machine);
        let values = json!({"group": credentials::AGENTS_GROUP, "endpoint": endpoint});
        let text = objects::to_text(&objects::from_template("kubeadm-objects", values));
        plan.add_file(OBJECTS, File::private(text))?;
    }
    for (path, document) in documents {
        plan.add_file(path, File::private(yaml::to_string(&document)))?;
    }
    Ok(())
}
