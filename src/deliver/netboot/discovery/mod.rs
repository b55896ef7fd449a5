//! Unknown machines, which report what they have and wait to be listed. Tables go to stderr, and
//! entries for the cluster file to stdout.

mod entry;
mod report;
pub(super) mod routes;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::net::IpAddr;

use crate::base::values::{Mac, Sha256};
use crate::cluster::Cluster;
use crate::config::Role;
use entry::Proposal;
use report::Report;

/// Different ones, which bounds both memory and output.
const MAX_REPORTS: usize = 1000;

#[derive(Default)]
pub struct Discovery {
    /// A machine repeats its report while it waits.
    shown: HashSet<(Mac, Sha256)>,
    is_full: bool,
    proposals: HashMap<Mac, Proposal>,
    proposed_addresses: BTreeSet<IpAddr>,
    /// Cards that turned out to belong to a known machine.
    other_cards: HashSet<Mac>,
}

impl Discovery {
    pub fn is_other_card(&self, mac: &Mac) -> bool {
        self.other_cards.contains(mac)
    }

    /// From now on, a boot from this card goes on to the next device.
    pub fn add_other_card(&mut self, mac: &Mac, peer: IpAddr) {
        if self.has_room() && self.other_cards.insert(mac.clone()) {
            say_line!("{mac} at {peer}: restarts, as it is another card of a known machine");
        }
    }

    fn has_room(&mut self) -> bool {
        if !self.is_full && self.shown.len() + self.other_cards.len() >= MAX_REPORTS {
            self.is_full = true;
            say_line!(
                "warning: {MAX_REPORTS} reports have come, and no more are shown\n  \
                 hint: list those machines, and start `serve` again"
            );
        }
        !self.is_full
    }

    /// Shows what is new.
    pub fn show(&mut self, cluster: &Cluster, mac: &Mac, peer: IpAddr, report: &Report) {
        let tables = report.tables();
        let key = (mac.clone(), Sha256::of(&tables));
        if self.shown.contains(&key) || !self.has_room() {
            return;
        }
        self.shown.insert(key);
        let needs = cluster.needs_of_a_newcomer(peer);
        let again = if self.proposals.contains_key(mac) {
            " again, with other hardware"
        } else {
            let mut proposal = Proposal {
                name: self.name_for(cluster, mac),
                role: self.role(cluster),
                addresses: needs.free_addresses(&self.proposed_addresses),
                is_leased: false,
            };
            if proposal.addresses.is_empty() && proposal.role == Role::Server && peer.is_ipv4() {
                (proposal.addresses, proposal.is_leased) = (vec![peer], true);
            }
            self.proposed_addresses.extend(&proposal.addresses);
            self.proposals.insert(mac.clone(), proposal);
            ""
        };
        say!("found {mac} at {peer}{again}:\n{tables}To install it, paste this under `nodes:`\n");
        let line = entry::line(&self.proposals[mac], mac, report, &needs.ethernets);
        // That nobody reads it must not end the server.
        std::io::stdout().write_all(line.as_bytes()).ok();
    }

    /// After the end of its MAC address, which is on the machine's label.
    fn name_for(&self, cluster: &Cluster, mac: &Mac) -> String {
        let digits = mac.replace(':', "");
        let short = format!("node-{}", &digits[6..]);
        let is_taken = cluster.machines.iter().any(|it| *it.name == short)
            || self.proposals.values().any(|it| it.name == short);
        if is_taken {
            format!("node-{digits}")
        } else {
            short
        }
    }

    /// The first machine of a cluster that has none yet is its server.
    fn role(&self, cluster: &Cluster) -> Role {
        if self.proposals.is_empty() && cluster.has_only_the_default_server() {
            Role::Server
        } else {
            Role::Agent
        }
    }
}
