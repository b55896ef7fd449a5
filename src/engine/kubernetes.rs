//! What features want of one node, in the terms of Kubernetes and of no engine.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::values::Url;
use crate::config::Taint;
use crate::config::registries::Registry;

#[derive(Default)]
pub struct Kubernetes {
    /// Set when the node first registers, as are the taints.
    pub labels: Vec<(String, String)>,
    pub taints: Vec<Taint>,
    /// Each is `name=value`, without dashes.
    pub kubelet_args: Vec<String>,
    /// The same. Agents ignore these, and all else that concerns the control plane.
    pub api_server_args: Vec<String>,
    pub controller_manager_args: Vec<String>,
    /// A KubeletConfiguration, for what has no argument.
    pub kubelet_config: Option<Value>,
    pub admission: Option<Admission>,
    /// With one, the API server keeps an audit log.
    pub audit_policy: Option<Value>,
    pub encrypts_secrets: bool,
    /// The kubelet exits on unexpected sysctls, where it would otherwise change them.
    pub protects_kernel_defaults: bool,
    /// A pod's block devices belong to the user of its security context.
    pub devices_belong_to_pod_user: bool,
    /// CNI's `bridge` plugin is in /opt/cni/bin.
    pub has_bridge_plugin: bool,
    /// Pods that must run before the API does, by name. Only for an engine with no local API port.
    pub static_pods: Vec<(&'static str, Value)>,
    pub images: ImageSources,
    /// For the engine and its container runtime.
    pub environment: Vec<(String, String)>,
}

pub struct Admission {
    /// To enable.
    pub plugins: Vec<&'static str>,
    /// An AdmissionConfiguration.
    pub config: Value,
}

/// Where the container runtime pulls from.
#[derive(Default)]
pub struct ImageSources {
    /// For each registry, the URLs to try first.
    pub mirrors: BTreeMap<Registry, Vec<Url>>,
    pub logins: Vec<RegistryLogin>,
    /// A registry that has a mirror is never asked itself.
    pub uses_only_mirrors: bool,
    pub is_shared_between_nodes: bool,
}

pub struct RegistryLogin {
    pub host: String,
    pub username: String,
    pub password: String,
}
