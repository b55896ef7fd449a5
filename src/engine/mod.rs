//! The program that runs Kubernetes. Features say what they want as [`Kubernetes`], and an
//! [`Engine`] spells it.

pub mod artifacts;
pub mod images;
pub mod k3s;
mod kubeadm;
pub mod kubernetes;
pub mod objects;

use anyhow::Result;

use crate::base::architecture::Architecture;
use crate::base::assets::{self, NodeScripts};
use crate::base::findings::{Findings, Refusal};
use crate::base::values::Sha256;
use crate::base::yaml::Report;
use crate::catalog::profile::Addon;
use crate::cluster::{Cluster, Machine};
use crate::config::engine::EngineName;
use crate::config::pki::{Authority, Pem, User};
use crate::config::releases::Version;
use crate::config::secrets::{JoinSecrets, Keys};
use crate::config::{Config, Role};
use crate::plan::{File, Plan, UNIT_FOLDER};
use artifacts::Artifact;
use images::EngineImages;
use kubernetes::Kubernetes;

/// For help texts.
pub const EXAMPLE_FILE: &str = "/etc/rancher/k3s/config.yaml";
/// Stands for the address of a machine that finds its own, which the node program fills in.
pub const FOUND_AT_BOOT: &str = "@NODE_IP@";

/// No method has a default: what an engine cannot do must become a finding.
pub trait Engine {
    fn facts(&self) -> Facts;

    fn footprint(&self) -> Footprint;

    /// The systemd unit that runs it.
    fn unit(&self, role: Role) -> &'static str;

    /// The parts of the node program that supply the `engine_*` functions.
    fn scripts(&self, role: Role, has_secrets: bool) -> &'static [&'static str];

    /// What its `engine_take_snapshot` must add on this server, to get a plain snapshot.
    fn snapshot_options(&self, machine: &Machine) -> Vec<String>;

    /// Its rows of the table of artifacts.
    fn artifacts(&self, architecture: Architecture) -> Vec<Artifact>;

    /// The container images that it runs itself.
    fn images(&self, cluster: &Cluster, architecture: Architecture) -> EngineImages;

    /// What it needs under SELinux, given what a distro's profile names for the default engine.
    fn selinux_policy(&self, of_profile: &Addon) -> Option<Addon>;

    /// The CA whose client certificates the API server trusts.
    fn admin_authority<'k>(&self, keys: &Keys<'k>) -> &'k Authority;

    /// Takes a token of a cluster that something else made, and perhaps that cluster's CA.
    fn read_join(&self, token_file: &str, ca: Option<&Pem>) -> Result<JoinSecrets, Refusal>;

    /// Checks its own section of the cluster file.
    fn check(&self, cluster: &Cluster, report: &mut Report);

    /// Whether its section leaves nodes tainted until a cloud controller of the user's own runs.
    fn awaits_cloud_controller(&self, cluster: &Cluster) -> bool;

    /// Adds its configuration, its secrets and its unit.
    fn configure(
        &self,
        cluster: &Cluster,
        machine: &Machine,
        wishes: &Kubernetes,
        plan: &mut Plan,
    ) -> Result<()>;
}

/// What the rest of the program must know of an engine.
pub struct Facts {
    /// Also the key of its section in the cluster file.
    pub name: &'static str,
    /// Its first two numbers are those of Kubernetes.
    pub version: Version,
    /// Whether nodes download it from a mirror.
    pub is_mirrored: bool,
    /// The admin's kubeconfig on a server.
    pub kubeconfig: String,
    /// Where a server shows its CA, and takes new nodes.
    pub join_port: u16,
    /// Where every node reaches the API on its own loopback. Without one, all use the cluster's one
    /// address, which must therefore be up before the API is.
    pub local_api_port: Option<u16>,
    /// A label that only servers have, with its value.
    pub server_label: (&'static str, &'static str),
    /// Where nodes find each other's images, if they share them.
    pub image_sharing_port: Option<u16>,
}

/// Where the user's own files and commands could get in an engine's way.
pub struct Footprint {
    /// What its `engine_*` functions write on the machine, each with what to do instead.
    pub written: Vec<(String, &'static str)>,
    /// Words that give away a command that installs it.
    pub installer_marks: &'static [&'static str],
}

pub fn of(config: &Config) -> Box<dyn Engine + '_> {
    match config.engine {
        EngineName::K3s | EngineName::Rke2 => Box::new(k3s::K3sEngine::new(config)),
        EngineName::Kubeadm => Box::new(kubeadm::KubeadmEngine { config }),
    }
}

/// The text of a part of the node program.
pub fn script(name: &str) -> String {
    let read = |name| {
        assets::text::<NodeScripts>(&format!("{name}.sh")).expect("script names are checked")
    };
    if name == "engine/rke2" {
        return format!("{}\n{}", k3s::as_rke2(&read("engine/k3s")), read(name));
    }
    read(name).to_string()
}

/// What a user needs to reach the API: its CA, then a new certificate and its key.
pub fn access<'a>(cluster: &'a Cluster, user: &User) -> Result<(&'a Pem, String, String)> {
    let secrets = cluster
        .secrets
        .as_ref()
        .expect("a cluster file has secrets");
    let keys = secrets.keys().map_err(Findings::from)?;
    let (cert, key) = of(&cluster.config).admin_authority(&keys).issue(user)?;
    Ok((&keys.server_ca.cert, cert, key))
}

/// The hash of the CA that a node's file pins, if this is a file that has it.
pub fn pinned_authority(path: &str, bytes: &[u8]) -> Option<Sha256> {
    if path == "/etc/cozybake/node.env" {
        let mut lines = str::from_utf8(bytes).ok()?.lines();
        return lines.find_map(|line| line.strip_prefix("CA_HASH=")?.parse().ok());
    }
    k3s::pinned_authority(path, bytes)
}

/// Whether an engine writes this file with its secrets under keys that give them away.
pub fn is_settings_file(path: &str) -> bool {
    k3s::is_settings_file(path) || kubeadm::SETTINGS_FILES.contains(&path)
}

/// For the API's certificate.
fn api_names(cluster: &Cluster) -> Vec<String> {
    let (api, mut names) = (&cluster.config.api, Vec::new());
    names.extend(
        api.endpoint
            .iter()
            .map(|endpoint| endpoint.host().to_owned()),
    );
    names.extend(api.vip.iter().map(ToString::to_string));
    names.extend(api.tls_sans.iter().map(ToString::to_string));
    for server in cluster.servers() {
        names.extend(
            server
                .ip
                .iter()
                .chain(&server.public_ip)
                .map(ToString::to_string),
        );
    }
    names
}

/// The node program reads this file too.
fn add_environment(unit: &str, wishes: &Kubernetes, plan: &mut Plan) -> Result<()> {
    let mut lines = String::new();
    for (name, value) in &wishes.environment {
        lines += &format!("{name}={value}\n");
    }
    if !lines.is_empty() {
        plan.add_file(format!("{UNIT_FOLDER}/{unit}.env"), File::private(lines))?;
    }
    Ok(())
}

/// Kubernetes's own kind, which every engine takes.
fn is_bootstrap_token(word: &str) -> bool {
    let is_part = |part: &str, length| {
        part.len() == length
            && part
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte.is_ascii_lowercase())
    };
    word.split_once('.')
        .is_some_and(|(id, secret)| is_part(id, 6) && is_part(secret, 16))
}

/// The CA's hash, from the token or from the CA's file. A node never trusts whoever answers.
fn one_pin(
    of_token: Option<Sha256>,
    of_file: Option<Sha256>,
    ca_path: &str,
) -> Result<Sha256, Refusal> {
    match (of_token, of_file) {
        (Some(of_token), Some(of_file)) if of_token != of_file => Err(Refusal::new(
            "the token names another CA than the one in `--ca-file`",
            "take both from the same cluster",
        )),
        (Some(pin), _) | (_, Some(pin)) => Ok(pin),
        (None, None) => Err(Refusal::new(
            "the token names no CA, so a node could not tell the cluster from an impostor",
            format!("add `--ca-file`, with a copy of a server's {ca_path}"),
        )),
    }
}
