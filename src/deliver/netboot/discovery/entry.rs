//! The line under `nodes` that would install a machine.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::report::{Disk, Interface, Report};
use crate::base::values::Mac;
use crate::base::yaml::{self, FlowMap, Map};
use crate::cluster::newcomer::Ethernet;
use crate::config::Role;
use crate::config::install_disk::{Serial, Wwn};

/// The node's preflight asks for as much.
const ENOUGH_MEGABYTES: u32 = 50_000;

/// What stays the same however often a machine reports.
pub struct Proposal {
    pub name: String,
    pub role: Role,
    /// The first is its `ip`.
    pub addresses: Vec<IpAddr>,
    /// Whether that is only what DHCP gave it.
    pub is_leased: bool,
}

/// Pasting it never erases a disk that holds anything: such an entry is a comment.
pub fn line(proposal: &Proposal, mac: &Mac, report: &Report, ethernets: &[Ethernet]) -> String {
    let disk = choose_disk(report);
    let description = disk.and_then(|disk| describe(disk, report));
    let entry = yaml::map(json!({
        "name": proposal.name,
        "role": proposal.role,
        "ip": proposal.addresses.first(),
        "addresses": proposal.addresses.get(1..),
        "mac": mac,
        "macs": macs(mac, report, ethernets),
        "install_disk": description,
    }));
    let (is_ready, mut note) = match disk {
        None => (false, "it shows no disk".into()),
        Some(_) if description.is_none() => (
            false,
            "nothing tells its disks apart, so add an `install_disk`".into(),
        ),
        Some(disk) if disk.is_blank() => (true, format!("a blank disk of {}", disk.size())),
        Some(disk) => (
            false,
            format!("this ERASES a disk of {} that is not blank", disk.size()),
        ),
    };
    if proposal.is_leased {
        note += "; reserve the `ip` in DHCP";
    }
    let start = if is_ready { "  " } else { "# " };
    let entry = yaml::to_string(&FlowMap(entry));
    format!("{start}- {}  # {note}\n", entry.trim_end())
}

/// A blank one before any other, and the smallest that is large enough, or else the largest.
fn choose_disk(report: &Report) -> Option<&Disk> {
    let fixed = report.disks.iter().filter(|disk| disk.is_fixed);
    fixed.min_by_key(|disk| {
        let shortfall = ENOUGH_MEGABYTES.saturating_sub(disk.megabytes);
        (!disk.is_blank(), shortfall, disk.megabytes)
    })
}

/// What no other disk of the machine fits.
fn describe(disk: &Disk, report: &Report) -> Option<Value> {
    let others = || report.disks.iter().filter(|it| !std::ptr::eq(*it, disk));
    if let Ok(serial) = disk.serial.parse::<Serial>()
        && others().all(|other| !other.serial.eq_ignore_ascii_case(&serial))
    {
        return Some(json!({"serial": serial}));
    }
    if let Ok(wwn) = disk.wwn.parse::<Wwn>()
        && others().all(|other| other.wwn != *wwn)
    {
        return Some(json!({"wwn": wwn}));
    }
    // Twice the room that the bounds of a description have.
    let is_near = |other: &Disk| other.megabytes.abs_diff(disk.megabytes) <= disk.megabytes / 50;
    if others().any(|other| other.is_fixed && is_near(other)) {
        return None;
    }
    let size = format!("{}M", disk.megabytes);
    Some(json!({"min_size": size, "max_size": size}))
}

/// For the layout's ethernets that no name finds: the card that booted, then those with a link.
fn macs(booted: &Mac, report: &Report, ethernets: &[Ethernet]) -> Map {
    let finds =
        |ethernet: &Ethernet, card: &Interface| !ethernet.is_renamed && card.name == ethernet.key;
    let mut cards: Vec<_> = report.interfaces.iter().collect();
    cards.retain(|card| !ethernets.iter().any(|ethernet| finds(ethernet, card)));
    cards.sort_by_key(|card| (card.mac != *booted, !card.has_link));
    let is_lost =
        |ethernet: &&Ethernet| !report.interfaces.iter().any(|card| finds(ethernet, card));
    let pairs = ethernets.iter().filter(is_lost).zip(cards);
    pairs
        .map(|(ethernet, card)| (ethernet.key.clone(), json!(card.mac)))
        .collect()
}
