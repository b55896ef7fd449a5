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
        None => conventional(
            inventory,
            Role::Server,
            &CONVENTIONS.map(|[server, _]| server),
        )?,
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
    let agent_groups =
        match named(inventory, given[1], GROUP_VARS[1])?.or(partner.map(|group| vec![group])) {
            Some(groups) => groups,
            None => conventional(inventory, Role::Agent, &CONVENTIONS.map(|[_, agent]| agent))?,
        };

    let mut placed: HashSet<_> = servers.iter().copied().collect();
    let agents = inventory
        .members(&agent_groups)
        .into_iter()
        .filter(|host| placed.insert(*host));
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
        let mut values = inventory.all_vars().filter(|(name, _)| *name == variable);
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

/// Several of these names may be in use only for the same hosts.
fn conventional(inventory: &Inventory, role: Role, names: &[&str]) -> Result<Vec<usize>, Refusal> {
    let found = names.iter().filter_map(|name| find(inventory, name));
    let found = found.map(|group| {
        (
            group,
            inventory
                .members(&[group])
                .into_iter()
                .collect::<HashSet<_>>(),
        )
    });
    let found: Vec<_> = found.filter(|(_, hosts)| !hosts.is_empty()).collect();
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
