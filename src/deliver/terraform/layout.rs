//! Where each machine and volume is. The folder's cluster.json records it, and a new layout moves
//! nothing that can stay.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde::Deserialize;

use super::subnets;
use crate::base::findings::Findings;
use crate::base::values::Cidr;
use crate::cluster::{Cluster, Machine};
use crate::deliver::launch::slots::{self, Slots};

#[derive(Deserialize)]
pub struct Layout {
    /// In the names of cloud resources, some of which a new name would replace.
    pub name: String,
    /// The first is the network's own range.
    pub subnets: Vec<Cidr>,
    pub nodes: BTreeMap<String, Place>,
    pub groups: BTreeMap<String, Place>,
}

#[derive(Deserialize)]
pub struct Place {
    pub ip: Option<Ipv4Addr>,
    pub subnet: Cidr,
    pub data_disks: Slots,
    /// The slots that this layout has emptied, with their disks.
    #[serde(skip)]
    pub dropped: Vec<(usize, String)>,
}

impl Layout {
    pub fn of(cluster: &Cluster, before: Option<&Layout>) -> Result<Self, Findings> {
        let mut layout = Self {
            name: before.map_or(cluster.name(), |before| &before.name).into(),
            subnets: subnets::of(cluster, before.map_or(&[], |before| &before.subnets)),
            nodes: BTreeMap::new(),
            groups: BTreeMap::new(),
        };
        for machine in &cluster.machines {
            let old = before.and_then(|before| before.list_of(machine).get(machine.name.as_str()));
            let place = Place::of(cluster, machine, &layout.subnets, old)?;
            let list = if machine.is_group {
                &mut layout.groups
            } else {
                &mut layout.nodes
            };
            list.insert(machine.name.to_string(), place);
        }
        Ok(layout)
    }

    /// The machine must be one of the cluster that this layout was made for.
    pub fn place_of(&self, machine: &Machine) -> &Place {
        &self.list_of(machine)[machine.name.as_str()]
    }

    fn list_of(&self, machine: &Machine) -> &BTreeMap<String, Place> {
        if machine.is_group {
            &self.groups
        } else {
            &self.nodes
        }
    }
}

impl Place {
    fn of(
        cluster: &Cluster,
        machine: &Machine,
        subnets: &[Cidr],
        old: Option<&Place>,
    ) -> Result<Self, Findings> {
        let no_slots = Slots::new();
        let old_slots = old.map_or(&no_slots, |old| &old.data_disks);
        let assigned =
            slots::assign(cluster.config.provider, machine, old_slots).map_err(|refusal| {
                let at = format!("{}.data_disks", machine.at);
                cluster.document.refuse(&at, refusal.message, refusal.hint)
            })?;
        Ok(Self {
            ip: machine.ip.map(|ip| *ip),
            subnet: subnets::for_machine(cluster, machine, subnets, old.map(|old| old.subnet)),
            data_disks: assigned.slots,
            dropped: assigned.dropped,
        })
    }
}
