//! From every host's settings to one short cluster file that passes `check`.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::extras::SECRETS;
use super::hosts::Member;
use super::notes::Notes;
use super::translate::{LIST, Setting};
use crate::base::findings::Findings;
use crate::base::yaml::{self, Map};
use crate::config::{Role, new_file};
use crate::features;
use crate::pipeline::Project;

/// Saying these would only make the file longer.
const DEFAULTS: &str = "api.port=6443 k3s.max_pods=220 host.kubevirt=true host.drbd_dkms=false \
    network.pod_cidr=10.42.0.0/16 network.pod_gateway=10.42.0.1 network.service_cidr=10.43.0.0/16 \
    network.join_cidr=100.64.0.0/16 cozystack.create_package=true cozystack.ingress=false cozystack.operator_timeout=300 \
    cozystack.operator_variant=generic cozystack.platform_variant=isp-full-generic cozystack.release_name=cozy-installer \
    cozystack.release_namespace=cozy-system cozystack.chart=oci://ghcr.io/cozystack/cozystack/cozy-installer";

/// A setting, and the nodes that have it.
pub struct SharedSetting {
    pub setting: Setting,
    nodes: BTreeSet<usize>,
    is_for_all: bool,
}

pub struct Assembly<'a> {
    /// What the flags said, which wins over the inventory.
    pub base: Map,
    pub nodes: &'a [Member<'a>],
    pub own_profiles: &'a [PathBuf],
}

impl Setting {
    fn is_item(&self) -> bool {
        self.path.last().is_some_and(|key| key == LIST)
    }

    fn is_default(&self) -> bool {
        let said = format!(
            "{}={}",
            self.path.join("."),
            super::scope::as_text(&self.value).unwrap_or_default()
        );
        DEFAULTS.split(' ').any(|default| default == said)
    }

    fn is_for_nodes_only(&self) -> bool {
        matches!(&*self.path[0], "labels" | "taints")
    }

    fn may_differ(&self) -> bool {
        self.is_for_nodes_only()
            || matches!(&*self.path[0], "host" | "tuning" | "k3s") && self.path[1] != "version"
    }

    fn applies_to(&self, role: Role) -> bool {
        self.path
            .get(1)
            .and_then(|key| key.strip_suffix("_config"))
            .is_none_or(|only| only == role.to_string())
    }

    /// Leaves alone what is there already.
    fn put_into(&self, map: &mut Map) {
        let nested = self
            .path
            .iter()
            .rev()
            .fold(self.value.clone(), |inner, key| match key.as_str() {
                LIST => json!([inner]),
                key => json!({key: inner}),
            });
        yaml::merge(map, nested.as_object().expect("a path starts with a key"));
    }
}

/// Gathers equal settings. Each entry of `carried` is what some nodes have, servers first.
pub fn gather(
    nodes: &[Member],
    translated: &[(Vec<Setting>, Vec<usize>)],
    notes: &mut Notes,
) -> Vec<SharedSetting> {
    let mut shared: Vec<SharedSetting> = Vec::new();
    let (mut numbers, mut cluster_wide) = (HashMap::new(), HashMap::new());
    for (settings, holders) in translated {
        let last: HashMap<_, _> = settings
            .iter()
            .map(|setting| (&setting.path, &setting.value))
            .collect();
        let role = nodes[holders[0]].role;
        for setting in settings.iter().filter(|setting| setting.applies_to(role)) {
            let Setting {
                path,
                value,
                source,
            } = setting;
            if !setting.is_item() && last[path] != value {
                notes.leave(
                    source,
                    format!("another variable sets `{}`", path.join(".")),
                );
            } else if !setting.is_item()
                && !setting.may_differ()
                && *cluster_wide.entry(path).or_insert(value) != value
            {
                let subject = format!("{source} of {}", nodes[holders[0]].host.name);
                notes.leave(
                    subject,
                    "this must be the same on every node, and an earlier host's value is used",
                );
            } else if !setting.is_default() {
                let number = *numbers.entry((path, value.to_string())).or_insert_with(|| {
                    shared.push(SharedSetting {
                        setting: setting.clone(),
                        nodes: BTreeSet::new(),
                        is_for_all: false,
                    });
                    shared.len() - 1
                });
                shared[number].nodes.extend(holders);
            }
        }
    }
    let counts = [Role::Server, Role::Agent]
        .map(|role| (role, nodes.iter().filter(|node| node.role == role).count()));
    for SharedSetting {
        setting,
        nodes,
        is_for_all,
    } in &mut shared
    {
        let possible: usize = counts
            .iter()
            .filter(|(role, _)| setting.applies_to(*role))
            .map(|(_, count)| count)
            .sum();
        *is_for_all =
            !setting.may_differ() || !setting.is_for_nodes_only() && nodes.len() == possible;
    }
    shared
}

impl Assembly<'_> {
    /// With these settings, and only these nodes.
    pub fn file(&self, shared: &[&SharedSetting], nodes: impl Iterator<Item = usize>) -> Map {
        let mut entries: std::collections::BTreeMap<_, _> = nodes
            .map(|number| (number, self.nodes[number].entry()))
            .collect();
        let mut file = self.base.clone();
        for SharedSetting {
            setting,
            nodes,
            is_for_all,
        } in shared
            .iter()
            .filter(|shared| shared.setting.path[0] != SECRETS)
        {
            if *is_for_all {
                setting.put_into(&mut file);
                continue;
            }
            for number in nodes {
                entries
                    .get_mut(number)
                    .into_iter()
                    .for_each(|entry| setting.put_into(entry));
            }
        }
        file.insert(
            "nodes".into(),
            entries.into_values().map(Json::from).collect(),
        );
        file
    }

    /// Those that `check` accepts. Its reasons for the others go to the notes.
    pub fn keep_valid<'h>(
        &self,
        shared: &'h [SharedSetting],
        notes: &mut Notes,
    ) -> Vec<&'h SharedSetting> {
        let (shared, own): (Vec<_>, Vec<_>) = shared.iter().partition(|shared| shared.is_for_all);
        let mut accepted = Vec::new();
        self.accept(&shared, &mut accepted, notes);
        // What nodes have for themselves is independent, so small batches keep each trial small.
        let count = accepted.len();
        let mut accepted_own = Vec::new();
        for batch in own.chunks(200) {
            self.accept(batch, &mut accepted, notes);
            accepted_own.extend(accepted.drain(count..));
        }
        [accepted, accepted_own].concat()
    }

    /// Halves the batch until it knows which settings bring a new fault.
    fn accept<'h>(
        &self,
        batch: &[&'h SharedSetting],
        accepted: &mut Vec<&'h SharedSetting>,
        notes: &mut Notes,
    ) {
        let mut faults = self.faults(&[accepted, batch].concat());
        if !faults.is_empty() {
            let before = self.faults(accepted);
            faults.retain(|fault| !before.contains(fault));
        }
        match (faults.first(), batch) {
            (None, _) => accepted.extend(batch),
            (Some(fault), [one]) => notes.leave(&one.setting.source, fault),
            _ => batch
                .chunks(batch.len().div_ceil(2))
                .for_each(|half| self.accept(half, accepted, notes)),
        }
    }

    /// Of a small cluster that stands for the whole: the servers, and a holder of each setting.
    fn faults(&self, shared: &[&SharedSetting]) -> Vec<String> {
        let servers = self
            .nodes
            .iter()
            .take_while(|node| node.role == Role::Server)
            .count();
        let holders = shared
            .iter()
            .filter_map(|shared| shared.nodes.first().copied());
        let mut file = self.file(shared, (0..servers).chain(holders));
        if servers < self.nodes.len()
            && let Some(nodes) = file["nodes"].as_array_mut()
        {
            nodes.push(json!({"name": "any.other.agent", "role": Role::Agent}));
        }
        let planned = Project::parse(&new_file::text(file), self.own_profiles)
            .map_err(anyhow::Error::from)
            .and_then(|project| {
                let has_own_keys = |machine: &&crate::cluster::Machine| {
                    machine.is_founder
                        || machine.ip.is_none()
                        || !machine
                            .k3s_or_rke2(&project.config)
                            .config_of(machine.role)
                            .1
                            .is_empty()
                        || !machine.kubeadm.kubelet_args.is_empty()
                };
                project
                    .machines
                    .iter()
                    .filter(has_own_keys)
                    .try_for_each(|machine| {
                        features::plan(
                            &project,
                            &project.inputs,
                            machine,
                            features::Without::Nothing,
                        )
                        .map(drop)
                    })
            });
        match planned.map_err(anyhow::Error::downcast::<Findings>) {
            Ok(()) => Vec::new(),
            Err(Ok(findings)) => findings
                .errors()
                .map(|fault| format!("{}; {}", fault.message, fault.hint))
                .collect(),
            Err(Err(other)) => vec![format!("{other:#}")],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::{self, Route};

    /// Otherwise `import` would silently drop a value that the user chose.
    #[test]
    fn what_is_left_unsaid_changes_no_byte() {
        let render = |more: &str| {
            let cluster =
                Project::parse(&format!("distro: ubuntu2404\nprovider: metal\n{more}"), &[])
                    .unwrap();
            let rendered =
                pipeline::node_files(&cluster, cluster.founder(), Route::Medium).unwrap();
            rendered.files().cloned().collect::<Vec<_>>()
        };
        for default in DEFAULTS.split(' ') {
            let (path, value) = default.split_once('=').unwrap();
            assert!(
                render(&format!("{}: {value}", path.replace('.', ":\n  "))) == render(""),
                "{default}"
            );
        }
        assert!(render("k3s:\n  max_pods: 221") != render(""));
    }
}
