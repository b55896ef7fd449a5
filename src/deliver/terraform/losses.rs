//! What `apply` would destroy on the way from one layout to the next, and the user's consent.

use std::collections::BTreeSet;

use super::layout::{Layout, Place};
use crate::base::findings::{Findings, Refusal, unless_secret};
use crate::catalog::provider::Provider;
use crate::deliver::launch::slots;

pub struct Loss {
    /// Of the node or group.
    name: String,
    /// Goes on from "`apply` ...".
    what: String,
    is_move: bool,
}

pub fn between(cloud: Provider, old: &Layout, new: &Layout) -> Vec<Loss> {
    let mut losses = Vec::new();
    let lists = [
        (false, &old.nodes, &new.nodes),
        (true, &old.groups, &new.groups),
    ];
    for (is_group, old_list, new_list) in lists {
        for (name, old) in old_list {
            let mut add = |what, is_move| {
                let name = name.clone();
                losses.push(Loss {
                    name,
                    what,
                    is_move,
                });
            };
            let Some(new) = new_list.get(name) else {
                add(removal(name, is_group, old), false);
                continue;
            };
            if let Some(what) = move_of(name, old, new) {
                add(what, true);
            }
            // An autoscaling group's machines keep the volumes that they started with.
            if is_group && cloud == Provider::Aws {
                continue;
            }
            for (slot, disk) in &new.dropped {
                let owner = if is_group {
                    format!("{name}_N")
                } else {
                    name.clone()
                };
                let volume = slots::volume_name(&owner, *slot);
                let what = format!(
                    "destroys the volume {volume} ({disk}), which breaks the storage pool of `{name}`"
                );
                add(what, false);
            }
        }
    }
    losses
}

fn removal(name: &str, is_group: bool, old: &Place) -> String {
    let gone = format!("destroys `{name}`, which is gone from the cluster file");
    let volumes: Vec<_> = slots::taken(&old.data_disks)
        .map(|(slot, _)| slots::volume_name(name, slot))
        .collect();
    match (is_group, volumes.is_empty()) {
        (false, true) => format!("{gone}: its instance"),
        (false, false) => format!(
            "{gone}: its instance and the data on {}",
            volumes.join(", ")
        ),
        (true, true) => format!("{gone}: its instances"),
        (true, false) => format!("{gone}: its instances and the data on their volumes"),
    }
}

fn move_of(name: &str, old: &Place, new: &Place) -> Option<String> {
    let replaces = format!("replaces `{name}`, system disk included");
    if old.subnet != new.subnet {
        return Some(format!("{replaces}, to move it to {}", new.subnet));
    }
    match (old.ip, new.ip?) {
        (None, ip) => Some(format!("{replaces}, unless it has {ip} already")),
        (Some(old_ip), ip) if old_ip != ip => Some(format!("{replaces}, to give it {ip}")),
        _ => None,
    }
}

/// A name that consents to nothing is refused too, so that none lives on in a script.
pub fn require_consent(losses: &[Loss], named: &[String]) -> Result<(), Findings> {
    let named: BTreeSet<_> = named.iter().map(|name| name.to_lowercase()).collect();
    let losing: BTreeSet<_> = losses.iter().map(|loss| &loss.name).collect();
    let mut findings = Findings::default();
    for Loss { name, what, .. } in losses.iter().filter(|loss| !named.contains(&loss.name)) {
        let refusal = Refusal::new(
            format!("after this change, `apply` {what}"),
            format!("undo the change, or drain the node and add `--destroy {name}`"),
        );
        findings.error(None, refusal);
    }
    for name in named.iter().filter(|name| !losing.contains(name)) {
        let message = format!("this change destroys nothing of {}", unless_secret(name));
        findings.error(None, Refusal::new(message, "leave that `--destroy` out"));
    }
    findings.into_result().map(drop)
}

pub fn report(losses: &[Loss]) {
    for loss in losses {
        say_line!("warning: the next `apply` {}", loss.what);
    }
    if losses.iter().any(|loss| loss.is_move) {
        say_line!(
            "note: where `plan` does not replace a machine that must move, name it with `-replace`"
        );
    }
}
