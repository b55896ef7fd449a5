//! What `serve` says of a machine: what its next network boot does, and how to erase it.

use super::state::{Holding, State};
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
