//! From one host's variables to settings of the cluster file.

use Kind::{Each, Number, Switch, Text};
use serde_json::{Value as Json, json};

use super::scope::{self, Scope, as_text, unusable};
use super::{extras, k3s};
use crate::base::yaml;

/// One value for the cluster file. A path that ends in `[]` adds it to a list.
#[derive(Clone)]
pub struct Setting {
    pub path: Vec<String>,
    pub value: Json,
    /// The variable that it came from, as the notes name it.
    pub source: String,
}

pub const LIST: &str = "[]";

#[derive(Default)]
pub struct Translation {
    pub settings: Vec<Setting>,
    /// Subjects, each with its reason.
    pub left: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Number,
    Switch,
    /// A list, or text with commas.
    Each,
}

/// Variables whose value is carried as it is. Of two for one key the later wins, and what others
/// depend on comes first.
const PLAIN: [(&str, &str, Kind); 41] = [
    ("cluster_cidr", "network.pod_cidr", Text),
    ("pod_cidr", "network.pod_cidr", Text),
    ("service_cidr", "network.service_cidr", Text),
    ("kube_pods_subnet", "network.pod_cidr", Text),
    ("kube_service_addresses", "network.service_cidr", Text),
    ("kube_ovn_node_switch_cidr", "network.join_cidr", Text),
    ("cozystack_pod_cidr", "network.pod_cidr", Text),
    ("cozystack_svc_cidr", "network.service_cidr", Text),
    ("cozystack_join_cidr", "network.join_cidr", Text),
    ("cozystack_pod_gateway", "network.pod_gateway", Text),
    ("cozystack_chart_version", "cozystack.version", Text),
    (
        "cozystack_create_platform_package",
        "cozystack.create_package",
        Switch,
    ),
    ("cozystack_chart_ref", "cozystack.chart", Text),
    ("cozystack_release_name", "cozystack.release_name", Text),
    (
        "cozystack_release_namespace",
        "cozystack.release_namespace",
        Text,
    ),
    (
        "cozystack_operator_variant",
        "cozystack.operator_variant",
        Text,
    ),
    (
        "cozystack_platform_variant",
        "cozystack.platform_variant",
        Text,
    ),
    (
        "cozystack_operator_wait_timeout",
        "cozystack.operator_timeout",
        Number,
    ),
    ("cozystack_root_host", "cozystack.root_host", Text),
    ("cozystack_external_ips", "cozystack.external_ips", Each),
    ("cozystack_tenant_root_ingress", "cozystack.ingress", Switch),
    ("cozystack_helm_version", "helm.version", Text),
    ("cozystack_enable_zfs", "host.zfs", Switch),
    ("cozystack_enable_kubevirt", "host.kubevirt", Switch),
    ("cozystack_enable_drbd_dkms", "host.drbd_dkms", Switch),
    ("cozystack_api_server_host", "api.endpoint", Text),
    ("cozystack_api_server_port", "api.port", Number),
    ("k3s_version", "k3s.version", Text),
    ("cluster_context", "name", Text),
    ("api_endpoint", "api.endpoint", Text),
    ("api_port", "api.port", Number),
    ("apiserver_endpoint", "api.vip", Text),
    ("extra_manifests", "manifests", Each),
    ("metal_lb_ip_range", "load_balancer.addresses", Each),
    ("kube_apiserver_port", "api.port", Number),
    ("supplementary_addresses_in_ssl_keys", "api.tls_sans", Each),
    ("tls_san", "api.tls_sans", Each),
    ("tls_sans", "api.tls_sans", Each),
    ("kubelet_max_pods", "k3s.max_pods", Number),
    (
        "kubelet_topology_manager_policy",
        "tuning.topology_policy",
        Text,
    ),
    ("node_taints", "taints", Each),
];

/// Switches of which one position becomes a setting, while the other is our default.
const SWITCHES: [(&str, bool, &str, &str); 3] = [
    ("cozystack_flush_iptables", true, "host.firewall", "open"),
    ("manage_firewall", false, "host.firewall", "keep"),
    (
        "kube_encrypt_secret_data",
        true,
        "k3s.server_config.secrets-encryption",
        "true",
    ),
];

pub fn translate(scope: &Scope, role: crate::config::Role) -> Translation {
    let mut translation = Translation::default();
    for (name, path, kind) in PLAIN {
        if means_first_server(scope, name) {
            continue;
        }
        let Some(value) = scope.get(name) else {
            continue;
        };
        match kind {
            Text => translation.set(name, path, value),
            Number => translation.set(name, path, number(value)),
            Switch => translation.set(name, path, switch(&value).map_or(value, Json::from)),
            Each => items(&value)
                .into_iter()
                .for_each(|item| translation.add(name, path, item)),
        }
    }
    for (name, position, path, value) in SWITCHES {
        match translation.whole(scope, name).map(|given| switch(&given)) {
            Some(Some(given)) if given == position => translation.set(name, path, value.into()),
            Some(None) => translation.leave(name, "this is neither true nor false"),
            _ => {}
        }
    }
    match translation.whole(scope, "node_labels") {
        Some(Json::Object(labels)) => labels
            .iter()
            .for_each(|(key, value)| translation.label("node_labels", key, value)),
        Some(other) if !items(&other).is_empty() => {
            translation.leave("node_labels", "this is not a map")
        }
        _ => {}
    }
    k3s::translate(scope, role, &mut translation);
    extras::translate(scope, &mut translation);
    translation
}

/// k3s-ansible's sample spells our default in Jinja.
fn means_first_server(scope: &Scope, name: &str) -> bool {
    let text = scope
        .raw(name)
        .and_then(|var| var.value.as_str())
        .unwrap_or_default();
    name == "api_endpoint"
        && ["groups['server'][0]", "groups[server_group][0]"]
            .iter()
            .any(|first| text.contains(first))
}

impl Translation {
    pub fn leave(&mut self, subject: impl Into<String>, reason: impl Into<String>) {
        self.left.push((subject.into(), reason.into()));
    }

    pub fn set(&mut self, source: &str, dotted: &str, value: Json) {
        self.put(source, &dotted.split('.').collect::<Vec<_>>(), value);
    }

    pub fn add(&mut self, source: &str, dotted: &str, value: Json) {
        self.put(
            source,
            &dotted.split('.').chain([LIST]).collect::<Vec<_>>(),
            value,
        );
    }

    /// The only way in, so nothing unusable becomes a value.
    pub fn put(&mut self, source: &str, path: &[&str], value: Json) {
        match unusable(&value).or(path.iter().find_map(|key| scope::unusable_text(key))) {
            Some(reason) => self.leave(source, reason),
            None => {
                let path = path.iter().map(ToString::to_string).collect();
                self.settings.push(Setting {
                    path,
                    value,
                    source: source.into(),
                });
            }
        }
    }

    pub fn label(&mut self, source: &str, key: &str, value: &Json) {
        let value = if value.is_null() {
            json!("")
        } else {
            as_text(value).map_or(value.clone(), Json::from)
        };
        self.put(&format!("{source} ({key})"), &["labels", key], value);
    }

    /// A variable whose parts are carried one by one, unless it is unusable as a whole.
    pub fn whole(&mut self, scope: &Scope, name: &str) -> Option<Json> {
        let value = scope.get(name)?;
        if let Some(reason) = value.as_str().and_then(scope::unusable_text) {
            self.leave(name, reason);
            return None;
        }
        Some(value)
    }

    /// A map, or YAML text that holds one.
    pub fn yaml(&mut self, scope: &Scope, name: &str) -> yaml::Map {
        let text = match scope.get(name) {
            None => return yaml::Map::new(),
            Some(Json::Object(map)) => return map,
            Some(other) => as_text(&other).unwrap_or_else(|| other.to_string()),
        };
        // Braces would open a map, and a mark of letters is text wherever it stands.
        const MARK: &str = "UnresolvedJinja";
        let parsed = yaml::Document::parse(None, &text.replace(scope::UNRESOLVED, MARK));
        let marked = parsed
            .ok()
            .and_then(|document| document.decode::<Json>().ok())
            .filter(Json::is_object);
        let map = marked.and_then(|map| {
            serde_json::from_str(&map.to_string().replace(MARK, scope::UNRESOLVED)).ok()
        });
        map.unwrap_or_else(|| {
            self.leave(
                name,
                scope::unusable_text(&text).unwrap_or("this is not a YAML map"),
            );
            yaml::Map::new()
        })
    }
}

pub fn switch(value: &Json) -> Option<bool> {
    match as_text(value)?.to_lowercase().as_str() {
        "1" => Some(true),
        "0" => Some(false),
        text => yaml::as_bool(text),
    }
}

pub fn number(value: Json) -> Json {
    value
        .as_str()
        .and_then(|text| text.trim().parse::<u32>().ok())
        .map_or(value, Json::from)
}

pub fn items(value: &Json) -> Vec<Json> {
    match value {
        Json::Array(items) => items.clone(),
        Json::String(text) => text
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(Json::from)
            .collect(),
        Json::Null => Vec::new(),
        other => vec![other.clone()],
    }
}
