//! Which hosts are servers and which are agents.

use std::collections::HashSet;

use super::model::{ALL, Inventory};
use super::notes::Notes;
use crate::base::findings::Refusal;
use crate::config::Role;

/// The groups of servers and agents in Cozystack's, k3s-ansible's and Kubespray's inventories, old
/// and new.
const CONVENTIONS: [[&str; 2]; 5] = [
    ["server", "agent"],
    ["master", "node"],
    ["k3s_master", "k3s_worker"],
    ["kube_control_plane", "kube_node"],
    ["kube_master", "kube_node"],
];
/// What people call their own groups, once `stem` has taken the rest off.
const SERVER_WORDS: [&str; 3] = ["server", "master", "controlplane"];
const AGENT_WORDS: [&str; 3] = ["agent", "worker", "node"];
/// With these, k3s-ansible lets an inventory name its own groups.
pub const GROUP_VARS: [&str; 2] = ["server_group", "agent_group"];

/// Servers first, each in its group's order.
pub fn assign(
    inventory: &Inventory,
    given: [&[String]; 2],
    notes: &mut Notes,
) -> Result<Vec<(usize, Role)>, Refusal> {
    let server_groups = match named(inventory, given[0], GROUP_VARS[0])? {
        Some(groups) => groups,
        None => by_name(inventory, Role::Server, &HashSet::new())?,
    };
    let servers = inventory.members(&server_groups);
    if servers.is_empty() {
        return Err(ask(inventory, "no group is known to hold the servers"));
    }
    let is_used = |name| {
        server_groups
            .iter()
            .any(|&group| is_called(inventory, group, name))
    };
    let partner = CONVENTIONS
        .iter()
        .find(|[server, _]| is_used(server))
        .and_then(|[_, agent]| find(inventory, agent));
    let mut placed: HashSet<_> = servers.iter().copied().collect();
    let agent_groups =
        match named(inventory, given[1], GROUP_VARS[1])?.or(partner.map(|group| vec![group])) {
            Some(groups) => groups,
            None => by_name(inventory, Role::Agent, &placed)?,
        };
    let agents = inventory.members(&agent_groups);
    // Many inventories call all of their machines so.
    let may_be_all = given[0].is_empty() && is_used("servers");
    if may_be_all && !agents.is_empty() && agents.iter().all(|host| placed.contains(host)) {
        return Err(ask(inventory, "`servers` holds the agents too"));
    }

    let agents = agents.into_iter().filter(|host| placed.insert(*host));
    let roles = servers
        .iter()
        .map(|&host| (host, Role::Server))
        .chain(agents.map(|host| (host, Role::Agent)))
        .collect();
    let etcd: HashSet<_> = inventory
        .members(find(inventory, "etcd").as_slice())
        .into_iter()
        .collect();
    for (number, host) in inventory
        .hosts
        .iter()
        .enumerate()
        .filter(|(number, _)| !placed.contains(number))
    {
        let reason = if etcd.contains(&number) {
            "only in `etcd`; here etcd runs on the servers"
        } else {
            "neither a server nor an agent; `--server-group` and `--agent-group` name other groups"
        };
        notes.leave(format!("host {}", host.name), reason);
    }
    Ok(roles)
}

fn is_called(inventory: &Inventory, group: usize, name: &str) -> bool {
    inventory.groups[group]
        .name
        .replace('-', "_")
        .eq_ignore_ascii_case(&name.replace('-', "_"))
}

fn find(inventory: &Inventory, name: &str) -> Option<usize> {
    let exact = inventory.groups.iter().position(|group| group.name == name);
    exact.or_else(|| (0..inventory.groups.len()).find(|&group| is_called(inventory, group, name)))
}

/// By the user's flag, or else by the inventory's variable.
fn named(
    inventory: &Inventory,
    given: &[String],
    variable: &str,
) -> Result<Option<Vec<usize>>, Refusal> {
    if given.is_empty() {
        let mut values = inventory
            .layers()
            .flatten()
            .filter(|(name, _)| *name == variable);
        return Ok(values
            .find_map(|(_, var)| find(inventory, var.value.as_str()?))
            .map(|group| vec![group]));
    }
    let known: Vec<_> = inventory
        .groups
        .iter()
        .map(|group| group.name.as_str())
        .collect();
    given
        .iter()
        .map(|name| {
            find(inventory, name)
                .map(Some)
                .ok_or_else(|| Refusal::unknown("group", name, &known))
        })
        .collect()
}

/// `k3s_worker_nodes` and `Workers` are both `worker`.
fn stem(group: &str) -> String {
    let name = group.to_lowercase();
    let mut words: Vec<_> = name.split(['_', '-']).collect();
    if let ["k3s" | "k8s" | "kube" | "kubernetes" | "cozystack", _, ..] = words[..] {
        words.remove(0);
    }
    if let [_, .., "node" | "nodes" | "hosts"] = words[..] {
        words.pop();
    }
    let joined = words.concat();
    joined.strip_suffix('s').unwrap_or(&joined).into()
}

/// By a convention, or else by a plain word.
fn by_name(
    inventory: &Inventory,
    role: Role,
    servers: &HashSet<usize>,
) -> Result<Vec<usize>, Refusal> {
    let (names, words) = match role {
        Role::Server => (CONVENTIONS.map(|[server, _]| server), SERVER_WORDS),
        Role::Agent => (CONVENTIONS.map(|[_, agent]| agent), AGENT_WORDS),
    };
    let conventional = names.iter().filter_map(|name| find(inventory, name));
    let chosen = one_of(inventory, role, conventional, servers)?;
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let plain = (0..inventory.groups.len())
        .filter(|&group| words.contains(&stem(&inventory.groups[group].name).as_str()));
    one_of(inventory, role, plain, servers)
}

/// Several of these groups may be in use only for the same hosts, known servers aside.
fn one_of(
    inventory: &Inventory,
    role: Role,
    groups: impl Iterator<Item = usize>,
    servers: &HashSet<usize>,
) -> Result<Vec<usize>, Refusal> {
    let mut found = Vec::new();
    for group in groups {
        let mut hosts: HashSet<_> = inventory.members(&[group]).into_iter().collect();
        if !hosts.is_empty() {
            hosts.retain(|host| !servers.contains(host));
            found.push((group, hosts));
        }
    }
    if let Some((other, _)) = found.iter().find(|(_, hosts)| *hosts != found[0].1) {
        let [first, other] = [found[0].0, *other].map(|group| &inventory.groups[group].name);
        return Err(ask(
            inventory,
            &format!("both `{first}` and `{other}` could hold the {role}s"),
        ));
    }
    Ok(found.iter().take(1).map(|(group, _)| *group).collect())
}

fn ask(inventory: &Inventory, why: &str) -> Refusal {
    if inventory.hosts.is_empty() {
        return Refusal::new(
            "the inventory has no hosts",
            "check that this is the right file",
        );
    }
    let names = inventory
        .groups
        .iter()
        .skip(ALL + 1)
        .map(|group| crate::base::findings::unless_secret(&group.name))
        .take(40);
    let groups = names.collect::<Vec<_>>().join(", ");
    Refusal::new(
        why,
        format!("add `--server-group NAME` and `--agent-group NAME`; the groups are {groups}"),
    )
}
