//! From an Ansible inventory to a cluster file: read it as Ansible does, find the roles, carry the
//! settings over.

mod assemble;
mod engines;
mod extras;
mod files;
mod hosts;
mod ini;
mod k3s;
mod model;
mod notes;
mod ranges;
mod roles;
mod scope;
mod structured;
mod translate;
mod unused;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::new_cluster;
use crate::base::findings::{Findings, bad_input};
use crate::base::output;
use crate::base::yaml::{self, Map};
use crate::cluster::MAX_MACHINES;
use crate::config::Role;
use crate::config::engine::EngineName;
use crate::config::secrets::Secrets;
use assemble::{Assembly, SharedSetting};
use hosts::Member;
use model::Inventory;
use notes::Notes;
use scope::Scope;
use translate::{LIST, Setting};

pub struct Import<'a> {
    pub inventory: &'a Path,
    /// Those of the servers and of the agents, if the user named them.
    pub groups: [&'a [String]; 2],
    /// What inventories do not say.
    pub settings: Map,
    pub own_profiles: &'a [PathBuf],
}

/// Settings, each list with the nodes that have it.
type SettingsOfNodes = Vec<(Vec<Setting>, Vec<usize>)>;

impl Import<'_> {
    pub fn write(self, file: &Path, secrets_file: Option<&Path>) -> Result<()> {
        let mut notes = Notes::default();
        let inventory = files::read(self.inventory, &mut notes)?;
        let roles = roles::assign(&inventory, self.groups, &mut notes).map_err(Findings::from)?;
        if roles.len() > MAX_MACHINES {
            let hint = "import fewer, and add an entry under `agent_groups` for the rest";
            return Err(bad_input(
                format!("there are more than {MAX_MACHINES} nodes"),
                hint,
            ));
        }
        let engine = EngineName::named_in(&self.settings);
        let (nodes, mut translated) = read_hosts(&inventory, &roles, engine, &mut notes)?;
        if self.settings.contains_key("api") {
            for (settings, _) in &mut translated {
                for setting in
                    settings.extract_if(.., |setting| setting.path == ["api", "endpoint"])
                {
                    notes.leave(setting.source, "`--api-endpoint` takes its place");
                }
            }
        }
        for setting in translated
            .iter_mut()
            .flat_map(|(settings, _)| settings)
            .filter(|setting| setting.path[0] == "manifests")
        {
            setting.value = self
                .local_path(setting.value.as_str().unwrap_or_default(), file)?
                .to_string_lossy()
                .into();
        }

        let mut base = self.settings;
        base.extend(yaml::map(
            json!({"network": {"node_cidrs": hosts::networks(&nodes)}}),
        ));
        let assembly = Assembly {
            base,
            nodes: &nodes,
            own_profiles: self.own_profiles,
        };
        let shared = assemble::gather(&nodes, &translated, &mut notes);
        let accepted = assembly.keep_valid(&shared, &mut notes);
        let settings = assembly.file(&accepted, 0..nodes.len());
        let secrets = secrets(&accepted, &settings)?;
        new_cluster::create(file, settings, secrets, secrets_file, self.own_profiles)?;

        let servers = nodes
            .iter()
            .filter(|node| node.role == Role::Server)
            .count();
        say!(
            "servers: {servers}, agents: {}\n{notes}",
            nodes.len() - servers
        );
        Ok(())
    }

    /// Ansible starts from the playbook's folder, which is the inventory's or this one. We start
    /// from the cluster file's.
    fn local_path(&self, named: &str, cluster_file: &Path) -> Result<PathBuf> {
        let beside = self.inventory.with_file_name(named);
        let path = if beside.exists() {
            beside
        } else {
            named.into()
        };
        let is_here = output::folder_of(cluster_file) == Path::new(".");
        Ok(if is_here || named.is_empty() {
            path
        } else {
            std::path::absolute(path)?
        })
    }
}

/// Hosts of the same groups share one reading, unless they set something that it depends on.
fn read_hosts<'a>(
    inventory: &'a Inventory,
    roles: &[(usize, Role)],
    engine: EngineName,
    notes: &mut Notes,
) -> Result<(Vec<Member<'a>>, SettingsOfNodes)> {
    let (mut nodes, mut translated, mut findings) =
        (Vec::new(), SettingsOfNodes::new(), Findings::default());
    let (mut inherited, mut readings) = (
        HashMap::new(),
        HashMap::<_, (usize, HashSet<String>)>::new(),
    );
    let mut asked: HashSet<_> = roles::GROUP_VARS.map(String::from).into();
    for (number, &(host, role)) in roles.iter().enumerate() {
        let host = &inventory.hosts[host];
        let inherited = inherited
            .entry(&host.groups)
            .or_insert_with(|| inventory.inherited(&host.groups));
        let scope = Scope::new(host, inherited);
        nodes.push(Member::read(host, role, &scope, notes, &mut findings));
        asked.extend(scope.asked.take());

        let key = (&host.groups, role == Role::Server);
        let sets_none = |names: &HashSet<_>| {
            !host
                .vars
                .iter()
                .flatten()
                .any(|(name, _)| names.contains(name))
        };
        if let Some((shared, _)) = readings.get(&key).filter(|(_, names)| sets_none(names)) {
            translated[*shared].1.push(number);
            continue;
        }
        let scope = Scope::new(host, inherited);
        let mut reading = translate::translate(&scope, role);
        engines::adapt(&scope, engine, &mut reading);
        reading
            .left
            .into_iter()
            .for_each(|(subject, reason)| notes.leave(subject, reason));
        if !scope.is_personal.get() {
            readings.insert(key, (translated.len(), scope.asked.borrow().clone()));
        }
        asked.extend(scope.asked.take());
        translated.push((reading.settings, vec![number]));
    }
    hosts::drop_what_is_shared(&mut nodes, notes);
    take_identities(&mut nodes, &mut translated, notes);
    hosts::settle(&mut nodes, &mut findings);
    findings.into_result()?;
    let own = nodes.iter().flat_map(|node| node.host.vars.iter());
    let reached = inherited.values().flatten().copied().chain(own);
    // By file, as the note names no more: a file may set a variable for a skipped host too.
    let reached: HashSet<_> = reached
        .flatten()
        .map(|(name, var)| (name, &var.place.file))
        .collect();
    for (name, var) in inventory.layers().flatten() {
        if !asked.contains(name) {
            notes.leave(name, unused::reason(name));
        } else if !reached.contains(&(name, &var.place.file))
            && !roles::GROUP_VARS.contains(&name.as_str())
        {
            notes.leave(
                format!("{name} in {}", var.place.file),
                "this is set for no server or agent",
            );
        }
    }
    Ok((nodes, translated))
}

/// Takes out the settings that are about a node's name or address, and adds what its `ansible_host`
/// says.
fn take_identities(nodes: &mut [Member], translated: &mut SettingsOfNodes, notes: &mut Notes) {
    let servers = nodes
        .iter()
        .take_while(|node| node.role == Role::Server)
        .count();
    for (settings, holders) in translated.iter_mut() {
        let first = holders[0];
        settings.retain(
            |Setting {
                 path,
                 value,
                 source,
             }| {
                match (&*path[0], path.get(1).map(String::as_str)) {
                    ("node-name", _) => match value.as_str().and_then(|name| name.parse().ok()) {
                        Some(name) if holders.len() == 1 => nodes[first].name = Some(name),
                        _ => notes.leave(source, "this is not a valid name for one node"),
                    },
                    ("node-ip", _)
                        if nodes[first].ip.is_some_and(|ip| *value == ip.to_string()) => {}
                    ("node-ip", _) => notes.leave(
                        source,
                        "this differs from the host's address; check the node's `ip`",
                    ),
                    // A server's own addresses are in the certificate, and need no balancer.
                    ("api", Some("endpoint" | "tls_sans" | "vip")) => {
                        let is_servers = |server: &Member| {
                            server.has_address(value)
                                || *value == server.host.name && !server.host.name.contains('.')
                        };
                        return !nodes[..servers].iter().any(is_servers);
                    }
                    _ => return true,
                }
                false
            },
        );
    }
    for (number, node) in nodes.iter().enumerate() {
        let source = format!("ansible_host of {}", node.host.name);
        match (&node.public_name, node.role) {
            (Some(name), Role::Server) => {
                let path = ["api", "tls_sans", LIST].map(String::from).into();
                translated.push((
                    vec![Setting {
                        path,
                        value: name.as_str().into(),
                        source,
                    }],
                    vec![number],
                ));
            }
            (Some(_), Role::Agent) => notes.leave(
                source,
                "names are not looked up; an agent with no `ip` finds its own",
            ),
            (None, _) => {}
        }
    }
}

/// With the password of each login that made it into the file.
fn secrets(accepted: &[&SharedSetting], settings: &Map) -> Result<Secrets> {
    let (mut secrets, has) = (Secrets::new()?, |section: &str, path: &str| {
        settings.get(section)?.pointer(path)
    });
    for Setting { path, value, .. } in accepted
        .iter()
        .map(|shared| &shared.setting)
        .filter(|setting| setting.path[0] == extras::SECRETS)
    {
        let password = value.as_str().unwrap_or_default().to_owned();
        match path.get(2) {
            None if has("proxy", "/username").is_some() => secrets.proxy_password = Some(password),
            Some(host) if has("registries", &format!("/auth/{host}")).is_some() => {
                secrets.registry_passwords.insert(host.parse()?, password);
            }
            _ => {}
        }
    }
    Ok(secrets)
}
