//! The text of a new cluster file. Its versions are spelled out, so that upgrading cozybake changes
//! no node.

use serde_json::{Value, json};

use super::engine::{EngineName, Part};
use super::releases::COZYSTACK_DEFAULT_VERSION;
use super::schema;
use crate::base::yaml::{self, FlowMap, Map};

const HEADER: &str =
    "# Run `cozybake check` after each change. Every key is described by `cozybake schema`.\n";

const FIRST_KEYS: [&str; 9] = [
    "name",
    "distro",
    "engine",
    "join",
    "provider",
    "ssh_authorized_keys",
    "nodes",
    "api",
    "network",
];

const COMMENTS: [(&str, &str); 3] = [
    (
        "nodes",
        "The first server founds the cluster and installs Cozystack.",
    ),
    ("agent_groups", "One file for any number of agents."),
    (
        "network",
        "Firewalls trust `node_cidrs`; every node must be inside them.",
    ),
];

const OF_ENGINE: &str = "Versions count at first boot only. They upgrade no running cluster.";

pub fn text(mut settings: Map) -> String {
    let engine = EngineName::named_in(&settings);
    for (key, defaults) in default_versions(engine, settings.contains_key("join")) {
        let mut section = yaml::map(defaults);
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
        } else if key == engine.to_string() {
            text += &format!("\n# {OF_ENGINE}\n");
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

/// By section.
fn default_versions(engine: EngineName, has_only_agents: bool) -> Vec<(&'static str, Value)> {
    let of = |part: Part| json!({"version": part.program().default_version});
    let first = engine.parts()[0];
    let mut section = of(first);
    if engine == EngineName::Kubeadm {
        section["containerd"] = of(Part::Containerd);
        section["runc"] = of(Part::Runc);
    }
    let mut sections = vec![(first.section(), section)];
    if !has_only_agents {
        sections.push(("helm", of(Part::Helm)));
        sections.push(("cozystack", json!({"version": COZYSTACK_DEFAULT_VERSION})));
    }
    sections
}
