//! Which of a machine's volumes is behind each of its `data_disks`.

use std::collections::BTreeSet;

use crate::base::findings::Refusal;
use crate::catalog::provider::Provider;
use crate::cluster::Machine;
use crate::features::host::cloud_disks::aws_slot;

/// The disk in each slot. A slot names a volume, so a disk that is gone leaves a gap.
pub type Slots = Vec<Option<String>>;

pub struct Assigned {
    pub slots: Slots,
    /// The slots of `before` whose disks are gone, with those disks.
    pub dropped: Vec<(usize, String)>,
}

pub fn volume_name(machine: &str, slot: usize) -> String {
    format!("{machine}-data-{}", slot + 1)
}

/// Each disk of `before` keeps its slot.
pub fn assign(cloud: Provider, machine: &Machine, before: &Slots) -> Result<Assigned, Refusal> {
    let disks = machine.data_disks.iter().map(|disk| disk.as_str());
    let wanted: BTreeSet<_> = disks.clone().collect();
    let taken_before: Vec<_> = taken(before).collect();
    let known: BTreeSet<_> = taken_before.iter().map(|(_, disk)| *disk).collect();
    let mut slots: Slots = before
        .iter()
        .map(|disk| disk.clone().filter(|disk| wanted.contains(disk.as_str())))
        .collect();

    let mut unplaced = Vec::new();
    for (place, disk) in disks.enumerate().filter(|(_, disk)| !known.contains(disk)) {
        match aws_slot(disk).filter(|_| cloud == Provider::Aws) {
            Some(slot) => {
                if let Some(Some(other)) = slots.get(slot) {
                    return Err(Refusal::new(
                        format!("the volume of {other} is attached as {disk} already"),
                        "give the new disk a later letter",
                    ));
                }
                put(&mut slots, slot, disk);
            }
            None => unplaced.push((place, disk)),
        }
    }
    let mut next = 0;
    for (place, disk) in unplaced {
        // A new name where an old one stood in the list is the same disk.
        if let Some(&(slot, _)) = taken_before.get(place)
            && is_free(&slots, slot)
        {
            put(&mut slots, slot, disk);
            continue;
        }
        while !is_free(&slots, next) || !is_free(before, next) {
            next += 1;
        }
        put(&mut slots, next, disk);
    }

    let dropped = taken_before
        .iter()
        .filter(|(slot, _)| slots[*slot].is_none())
        .map(|(slot, disk)| (*slot, disk.to_string()))
        .collect();
    while slots.last() == Some(&None) {
        slots.pop();
    }
    Ok(Assigned { slots, dropped })
}

pub fn taken(slots: &Slots) -> impl Iterator<Item = (usize, &str)> {
    let numbered = slots.iter().enumerate();
    numbered.filter_map(|(slot, disk)| Some((slot, disk.as_deref()?)))
}

fn is_free(slots: &Slots, slot: usize) -> bool {
    slots.get(slot).is_none_or(Option::is_none)
}

fn put(slots: &mut Slots, slot: usize, disk: &str) {
    if slots.len() <= slot {
        slots.resize(slot + 1, None);
    }
    slots[slot] = Some(disk.to_owned());
}
