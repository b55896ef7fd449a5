//! The text of a new cluster file. Its versions are spelled out, so that upgrading cozybake changes
//! no node.

use serde_json::{Value, json};

use super::releases::{COZYSTACK_DEFAULT_VERSION, HELM, K3S};
use super::schema;
use crate::base::yaml::{self, FlowMap, Map};

const HEADER: &str =
    "# Run `cozybake check` after each change. Every key is described by `cozybake schema`.\n";

const FIRST_KEYS: [&str; 7] = [
    "name",
    "distro",
    "provider",
    "ssh_authorized_keys",
    "nodes",
    "api",
    "network",
];

const COMMENTS: [(&str, &str); 4] = [
    (
        "nodes",
        "The first server founds the cluster and installs Cozystack.",
    ),
    ("agent_groups", "One file for any number of agents."),
    (
        "network",
        "Firewalls trust `node_cidrs`; every node must be inside them.",
    ),
    (
        "k3s",
        "Versions count at first boot only. To upgrade a running cluster, use k3s's and Cozystack's own ways.",
    ),
];

pub fn text(mut settings: Map) -> String {
    for (key, version) in [
        ("k3s", K3S.default_version),
        ("helm", HELM.default_version),
        ("cozystack", COZYSTACK_DEFAULT_VERSION),
    ] {
        let mut section = yaml::map(json!({"version": version}));
        section.extend(yaml::map(settings.shift_remove(key).unwrap_or_default()));
        settings.insert(key.into(), section.into());
    }
    let mut settings: Vec<_> = settings.into_iter().collect();
    settings.sort_by_key(|(key, _)| {
        FIRST_KEYS
            .iter()
            .position(|first| first == key)
            .unwrap_or(FIRST_KEYS.len())
    });
    let mut text = format!(
        "# yaml-language-server: $schema=./{}\n{HEADER}",
        schema::FILE_NAME
    );
    for (key, value) in settings {
        if let Some((_, comment)) = COMMENTS.iter().find(|(commented, _)| *commented == key) {
            text += &format!("\n# {comment}\n");
        }
        text += &match value {
            Value::Array(nodes) if key == "nodes" => {
                let lines: String = nodes
                    .iter()
                    .map(|node| format!("  - {}", yaml::to_string(&FlowMap(node))))
                    .collect();
                format!("nodes:\n{lines}")
            }
            value => yaml::to_string(&json!({key: value})),
        };
    }
    text
}
