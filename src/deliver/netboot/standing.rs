//! What `serve` says of a machine: what its next network boot does, and how to erase it.

use std::collections::HashMap;
use std::path::Path;

use super::reload::Trees;
use super::state::{Holding, State};
use super::{BootTree, obstacle};
use crate::cluster::Machine;

pub fn say(machine: &Machine, state: &State) {
    let name = &machine.name;
    let disk = machine.install_disk.as_ref().map(ToString::to_string);
    let disk = disk.unwrap_or_default();
    let holding = state.holding(machine);
    if state.is_installed(machine) {
        match holding {
            Some(Holding::Node(id)) => say_line!("{name}: installed, as {id}"),
            Some(Holding::Unknown(_)) => say_kept(machine, state),
            None => say_line!("{name}: installed"),
        }
        return;
    }
    let order = state.order(machine);
    match order {
        Some(id) => say_line!(
            "{name}: waiting; its next network boot erases {disk}, unless that holds another node than {id}"
        ),
        None => say_line!(
            "{name}: waiting; its next network boot erases {disk}, unless that holds a node"
        ),
    }
    if let Some(id) = holding.map(Holding::id).filter(|id| order != Some(id)) {
        say_line!("  It last held {id}. To erase that: cozybake serve --reinstall {name}={id}");
    }
}

/// After the cluster file has changed.
pub(super) fn say_changes(before: &BootTree, trees: &Trees, state: &State) {
    let now = trees.newest();
    for machine in before.machines() {
        let name = &machine.name;
        if machine
            .mac
            .as_ref()
            .is_some_and(|mac| trees.is_installing(mac))
        {
            say_line!("{name}: goes on with the earlier file, as its installation has begun");
        } else if now.named(name).is_none() {
            say_line!("{name}: no longer installed from here");
        }
    }
    let target = |it: &Machine| {
        (
            it.mac.clone(),
            it.install_disk.as_ref().map(ToString::to_string),
        )
    };
    let known = before.project.machines.iter();
    let known: HashMap<_, _> = known.map(|it| (&it.name, target(it))).collect();
    for machine in &now.project.machines {
        if known.get(&machine.name) == Some(&target(machine)) {
            continue;
        }
        match obstacle(machine) {
            Some(reason) => say_line!("{}: never installed from here, as {reason}", machine.name),
            None => say(machine, state),
        }
    }
    let file = now.project.file.as_deref().unwrap_or(Path::new(""));
    say_line!("took up the changed {}", file.display());
}

/// After the guard has refused.
pub fn say_kept(machine: &Machine, state: &State) {
    let name = &machine.name;
    match state.holding(machine).map(Holding::id) {
        Some(id) if state.is_installed(machine) => say_line!(
            "{name}: kept, as {}. To erase it: cozybake serve --reinstall {name}={id}",
            why_kept(machine, state)
        ),
        _ => say_line!("{name}: kept, as the order came too late; its next network boot takes it"),
    }
}

pub fn why_kept(machine: &Machine, state: &State) -> &'static str {
    match state.holding(machine) {
        Some(Holding::Unknown(_)) => "the installer could not tell whether its disk holds a node",
        _ => "it is installed",
    }
}
