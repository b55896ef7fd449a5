//! k3s's flags and configuration keys: each goes to a setting of ours if there is one, else to the
//! pass-through.

use serde_json::Value as Json;

use super::scope::{Scope, as_text, unusable_text};
use super::translate::{LIST, Translation, items, number, switch};
use crate::config::Role;
use crate::config::cozystack::CLUSTER_DOMAIN;

const SHORT_FLAGS: [(&str, &str); 7] = [
    ("c", "config"),
    ("d", "data-dir"),
    ("i", "node-ip"),
    ("l", "log"),
    ("o", "write-kubeconfig"),
    ("s", "server"),
    ("t", "token"),
];
/// Parts of the names of keys whose values must stay out of the cluster file.
const CREDENTIALS: [&str; 5] = ["token", "secret-key", "access-key", "password", "vpn-auth"];

pub fn translate(scope: &Scope, role: Role, translation: &mut Translation) {
    let (config, flags): (_, &[_]) = match role {
        Role::Server => (
            "server_config_yaml",
            &["extra_server_args", "cozystack_k3s_extra_args"],
        ),
        Role::Agent => ("agent_config_yaml", &["extra_agent_args"]),
    };
    for (key, value) in translation.yaml(scope, config) {
        let key = key.trim_end_matches('+');
        match value {
            Json::Array(values) => values
                .into_iter()
                .for_each(|value| route(translation, role, config, key, value, true)),
            Json::Null => {}
            value => route(translation, role, config, key, value, false),
        }
    }
    for name in flags {
        for (key, value) in read_flags(scope, role, name, translation) {
            route(translation, role, name, &key, value, false);
        }
    }
    let argument =
        |flag: &str, value: &Json| format!("{flag}={}", as_text(value).unwrap_or_default()).into();
    let name = "kubelet_custom_flags";
    for (flag, value) in read_flags(scope, role, name, translation) {
        route(
            translation,
            role,
            name,
            "kubelet-arg",
            argument(&flag, &value),
            true,
        );
    }
    if role == Role::Server {
        let name = "kube_kubeadm_apiserver_extra_args";
        for (flag, value) in translation.yaml(scope, name) {
            route(
                translation,
                role,
                name,
                "kube-apiserver-arg",
                argument(&flag, &value),
                true,
            );
        }
    }
}

/// A command line, or a list of its parts.
fn read_flags(
    scope: &Scope,
    role: Role,
    name: &str,
    translation: &mut Translation,
) -> Vec<(String, Json)> {
    let text = match scope.get(name) {
        None => return Vec::new(),
        Some(Json::Array(parts)) => parts
            .iter()
            .filter_map(as_text)
            .collect::<Vec<_>>()
            .join(" "),
        Some(other) => as_text(&other).unwrap_or_else(|| other.to_string()),
    };
    let Some(words) = shlex::split(&text) else {
        translation.leave(name, "a quote is not closed");
        return Vec::new();
    };
    let mut words = words.into_iter().peekable();
    let mut pairs: Vec<(String, Json)> = Vec::new();
    while let Some(word) = words.next() {
        let Some(flag) = word
            .strip_prefix('-')
            .map(|flag| flag.trim_start_matches('-'))
        else {
            if word != role.to_string() {
                translation.leave(
                    format!("{name} (in part)"),
                    unusable_text(&word).unwrap_or("this is not a flag"),
                );
            }
            continue;
        };
        let (key, value) = match flag.split_once('=') {
            Some((key, value)) => (key, Some(value.to_owned())),
            None => (
                flag,
                words.next_if(|next| {
                    flag.ends_with("-arg") || !next.starts_with('-') || next.parse::<f64>().is_ok()
                }),
            ),
        };
        let key = SHORT_FLAGS
            .iter()
            .find(|(short, _)| *short == key)
            .map_or(key, |(_, long)| long);
        let value = value.map_or(true.into(), |text| {
            text.parse::<bool>().map_or(text.into(), Json::from)
        });
        pairs.push((key.into(), value));
    }
    pairs
}

/// By its key, by the name of a component's flag, or by a login in a URL.
fn is_credential(key: &str, text: &str) -> bool {
    let flag = if key.ends_with("-arg") {
        text.split('=').next().unwrap_or_default()
    } else {
        ""
    };
    CREDENTIALS.iter().any(|word| key.contains(word))
        || ["secret", "password", "token"]
            .iter()
            .any(|word| flag.ends_with(word))
        || text.split("://").skip(1).any(|rest| {
            rest.split('/')
                .next()
                .is_some_and(|host| host.contains('@'))
        })
}

fn route(
    translation: &mut Translation,
    role: Role,
    variable: &str,
    key: &str,
    value: Json,
    is_item: bool,
) {
    let source = &format!("{variable} ({key})");
    let section = format!("{role}_config");
    let text = as_text(&value).unwrap_or_default();
    match key {
        "cluster-init" => {}
        "disable-kube-proxy" | "disable-network-policy" if switch(&value) == Some(true) => {}
        "flannel-backend" if text == "none" => {}
        "cluster-domain" if text == CLUSTER_DOMAIN => {}
        _ if key.starts_with("flannel-") => {
            translation.leave(source, "Cozystack brings its own network")
        }
        _ if is_credential(key, &text) => {
            translation.leave(
                source,
                "credentials stay out of the cluster file, and join tokens are made anew",
            );
        }
        "config" | "private-registry" => {
            translation.leave(source, "this names a file on the old machines")
        }
        "cluster-cidr" => translation.set(source, "network.pod_cidr", value),
        "service-cidr" => translation.set(source, "network.service_cidr", value),
        "https-listen-port" => translation.set(source, "api.port", number(value)),
        "embedded-registry" => translation.set(source, "registries.embedded", value),
        "node-name" => translation.set(source, "node-name", value),
        "node-ip" | "advertise-address" => translation.set(source, "node-ip", value),
        "tls-san" => items(&value)
            .into_iter()
            .for_each(|name| translation.add(source, "api.tls_sans", name)),
        "node-taint" => items(&value)
            .into_iter()
            .for_each(|taint| translation.add(source, "taints", taint)),
        "node-label" => text
            .split(',')
            .map(|label| label.split_once('=').unwrap_or((label, "")))
            .for_each(|(key, value)| {
                translation.label(variable, key, &value.into());
            }),
        "disable" => {
            for part in items(&value)
                .into_iter()
                .filter(|part| !crate::engine::k3s::DISABLED.iter().any(|name| part == name))
            {
                translation.put(source, &["k3s", &section, key, LIST], part);
            }
        }
        _ if key.ends_with("-arg") => {
            let argument = text.trim_start_matches('-');
            match argument.strip_prefix("max-pods=") {
                Some(count) if key == "kubelet-arg" => {
                    translation.set(source, "k3s.max_pods", number(count.into()))
                }
                _ => translation.put(source, &["k3s", &section, key, LIST], argument.into()),
            }
        }
        _ if is_item
            || matches!(
                key,
                "node-external-ip"
                    | "node-external-dns"
                    | "node-internal-dns"
                    | "airgap-extra-registry"
            ) =>
        {
            translation.put(source, &["k3s", &section, key, LIST], value);
        }
        _ => translation.put(source, &["k3s", &section, key], value),
    }
}
