//! What kubeadm cannot do, and the rules for its section of the cluster file.

use serde_json::Value;

use super::config_file::arguments_of;
use super::containerd;
use crate::base::findings::Refusal;
use crate::base::yaml::{Map, Report};
use crate::catalog::profile::Format;
use crate::cluster::{Cluster, capacity};
use crate::config::engine::Part;
use crate::config::kubeadm::Argument;

const CLUSTER_KEYS: [&str; 18] = [
    "apiServer",
    "apiVersion",
    "caCertificateValidityPeriod",
    "certificateValidityPeriod",
    "certificatesDir",
    "clusterName",
    "controlPlaneEndpoint",
    "controllerManager",
    "dns",
    "encryptionAlgorithm",
    "etcd",
    "featureGates",
    "imageRepository",
    "kind",
    "kubernetesVersion",
    "networking",
    "proxy",
    "scheduler",
];
/// What the node program takes to be at kubeadm's default, as JSON pointers.
const RELIED_ON: [&str; 3] = ["/certificatesDir", "/etcd/external", "/etcd/local/dataDir"];
const OWNED_API_SERVER_ARGS: [&str; 5] = [
    "advertise-address",
    "authorization-mode",
    "client-ca-file",
    "secure-port",
    "service-cluster-ip-range",
];
const OWNED_KUBELET_ARGS: [&str; 9] = [
    "cgroup-driver",
    "cluster-domain",
    "config",
    "config-dir",
    "hostname-override",
    "kubeconfig",
    "node-labels",
    "protect-kernel-defaults",
    "register-with-taints",
];
/// An argument of ours would win over each of the first three without a word.
const OWNED_KUBELET_KEYS: [(&str, &str); 5] = [
    ("maxPods", "set `kubeadm.max_pods`"),
    ("registerWithTaints", "set the node's `taints`"),
    (
        "protectKernelDefaults",
        "set `hardening: cis`, which also sets the sysctls that it needs",
    ),
    ("cgroupDriver", "remove it: containerd uses systemd's"),
    ("clusterDomain", "remove it: Cozystack needs `cozy.local`"),
];

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    versions(cluster, report);
    features(cluster, report);
    let settings = &cluster.config.kubeadm;
    capacity::check(cluster, node_prefix_len(&settings.cluster_config), report);
    cluster_config(&settings.cluster_config, report);
    kubelet(
        "kubeadm",
        &settings.kubelet_args,
        &settings.kubelet_config,
        report,
    );
    for machine in &cluster.machines {
        let (at, own) = (format!("{}.kubeadm", machine.at), &machine.kubeadm);
        kubelet(&at, &own.kubelet_args, &own.kubelet_config, report);
    }
}

/// The prefix length of the part of `pod_cidr` that each node is given.
fn node_prefix_len(config: &Map) -> u8 {
    let given = arguments_of(config, "controllerManager")
        .find(|(name, _)| name.starts_with("node-cidr-mask-size") && !name.ends_with("ipv6"));
    given
        .and_then(|(_, value)| value.parse().ok())
        .unwrap_or(24)
        .min(32)
}

fn versions(cluster: &Cluster, report: &mut Report) {
    let version = cluster.config.release(Part::Kubeadm).version;
    if !version.build.is_empty() {
        let (major, minor, patch) = (version.major, version.minor, version.patch);
        report.error(
            "kubeadm.version",
            format!("`{version}` is not a release of Kubernetes"),
            format!("did you mean `v{major}.{minor}.{patch}`?"),
        );
    } else if version.is_before(1, 31) {
        let message = format!("kubeadm {version} cannot read the settings that cozybake writes");
        report.error("kubeadm.version", message, "use 1.31 or later");
    }
    let runtime = cluster.config.release(Part::Containerd).version;
    if runtime.is_before(1, 7) {
        let message = format!("containerd {runtime} has no static build");
        report.error("kubeadm.containerd.version", message, "use 1.7 or later");
    } else if !runtime.is_before(2, 4) && !cluster.config.registries.auth.is_empty() {
        report.warn(
            "registries.auth",
            format!("containerd {runtime} may no longer read logins from its settings"),
            "use containerd 2.3, or give pods `imagePullSecrets`",
        );
    }
}

fn features(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    let mut machines = cluster.machines.iter();
    if let Some(machine) = machines.find(|machine| machine.profile.format == Format::Ignition) {
        report.error(
            cluster.origin_of(machine, "distro"),
            format!(
                "{} has a container runtime of its own, which kubeadm's would clash with",
                machine.profile.title
            ),
            "use a distro with cloud-init, or another `engine`",
        );
    }
    if cluster.servers().len() > 1 && cluster.shared_api_url().is_none() {
        report.error(
            "engine",
            "under kubeadm, nodes reach several servers only through one shared address",
            "set `api.vip` to a free address on their network, or `api.endpoint` (`--api-endpoint`) to a load balancer",
        );
    }
    if config.registries.embedded {
        report.error(
            "registries.embedded",
            "kubeadm has no registry through which nodes could share images",
            "remove it, or name a mirror under `registries.mirrors`",
        );
    }
    // Kubernetes publishes no archive of the control plane's images.
    let is_mirrored = |name| {
        config
            .registries
            .mirrors
            .keys()
            .any(|registry| registry.as_str() == name)
    };
    let repository = containerd::repository(cluster);
    if config.bundle.is_some()
        && repository == containerd::DEFAULT_REPOSITORY
        && !is_mirrored(repository)
        && !is_mirrored("*")
    {
        report.warn(
            "bundle",
            format!("nodes will still pull the control plane's images from {repository}"),
            "on a closed network, name a mirror of it under `registries.mirrors`",
        );
    }
}

fn cluster_config(config: &Map, report: &mut Report) {
    let at = |key: &str| format!("kubeadm.cluster_config.{key}");
    for key in config
        .keys()
        .filter(|key| !CLUSTER_KEYS.contains(&key.as_str()))
    {
        report.accept(
            at(key),
            Err::<(), _>(Refusal::unknown("key", key, &CLUSTER_KEYS)),
        );
    }
    let whole = Value::from(config.clone());
    for pointer in RELIED_ON
        .iter()
        .filter(|pointer| whole.pointer(pointer).is_some())
    {
        let key = pointer[1..].replace('/', ".");
        let message = format!("founding and joining rely on kubeadm's default for `{key}`");
        report.error(at(&key), message, "remove it");
    }
    for component in ["apiServer", "controllerManager", "scheduler", "etcd/local"] {
        let args = whole.pointer(&format!("/{component}/extraArgs"));
        if args.is_some_and(|args| !is_argument_list(args)) {
            report.error(
                at(&format!("{}.extraArgs", component.replace('/', "."))),
                "kubeadm takes a list here, with each value as text",
                "write it like `[{name: v, value: \"2\"}]`",
            );
        }
    }
    for (index, (name, value)) in arguments_of(config, "apiServer").enumerate() {
        let at = at(&format!("apiServer.extraArgs.{index}"));
        if OWNED_API_SERVER_ARGS.contains(&name) {
            report.error(
                at,
                format!("cozybake owns the API server's `{name}`"),
                "remove it",
            );
        } else if name == "enable-admission-plugins" && !value.contains("NodeRestriction") {
            let message = "this replaces kubeadm's list, and would let any agent pass for a server";
            report.error(at, message, "add `NodeRestriction` to it");
        }
    }
}

fn is_argument_list(args: &Value) -> bool {
    let is_argument = |arg: &Value| arg["name"].is_string() && arg["value"].is_string();
    args.as_array()
        .is_some_and(|args| args.iter().all(is_argument))
}

fn kubelet(at: &str, args: &[Argument], config: &Map, report: &mut Report) {
    for (index, argument) in args.iter().enumerate() {
        let (name, _) = argument.split_once('=').unwrap_or_default();
        if OWNED_KUBELET_ARGS.contains(&name) {
            report.error(
                format!("{at}.kubelet_args.{index}"),
                format!("cozybake owns the kubelet's `{name}`"),
                "remove it; see `labels`, `taints`, `hardening` and `kubeadm.kubelet_config`",
            );
        }
    }
    for (key, remedy) in OWNED_KUBELET_KEYS {
        if config.contains_key(key) {
            let message = format!("cozybake owns the kubelet's `{key}`");
            report.error(format!("{at}.kubelet_config.{key}"), message, remedy);
        }
    }
}
