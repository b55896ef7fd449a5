//! Each host's name and addresses.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use ipnet::Ipv4Net;
use serde_json::{Value as Json, json};

use super::model::{Host, refuse};
use super::notes::Notes;
use super::scope::{Scope, as_text, unusable};
use crate::base::findings::{Findings, Place, Refusal, unless_secret};
use crate::base::values::{Address, Cidr, Mac, Name};
use crate::base::yaml::{self, Map};
use crate::config::Role;

/// A host that will be a node of the cluster.
pub struct Member<'a> {
    pub host: &'a Host,
    pub role: Role,
    /// Absent until `settle` where the host is known by its address.
    pub name: Option<Name>,
    pub ip: Option<Address>,
    pub public_ip: Option<Address>,
    pub mac: Option<Mac>,
    /// An `ansible_host` that is no address.
    pub public_name: Option<String>,
}

/// Even if malformed, so that `10.0.0.010` is refused and not taken for a name.
fn looks_like_address(text: &str) -> bool {
    let bare = text.split('/').next().unwrap_or(text);
    bare.contains('.') && bare.chars().all(|c| c.is_ascii_digit() || c == '.')
        || bare.parse::<IpAddr>().is_ok()
}

fn is_local(text: &str) -> bool {
    text == "localhost" || text.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

impl<'a> Member<'a> {
    pub fn read(
        host: &'a Host,
        role: Role,
        scope: &Scope,
        notes: &mut Notes,
        findings: &mut Findings,
    ) -> Self {
        let mut variable = |name: &str| {
            let value = scope.get(name)?;
            let mut reason = unusable(&value);
            if reason.is_none() && value.as_str().is_some_and(is_local) {
                reason = Some("this is a loopback address");
            }
            if let Some(reason) = reason {
                notes.leave(format!("{name} of {}", host.name), reason);
                return None;
            }
            let text = as_text(&value)
                .unwrap_or_else(|| value.to_string())
                .trim()
                .to_owned();
            Some((text, &scope.raw(name)?.place))
        };
        let mut address = |(text, place): (String, &Place)| {
            let named = |why: Refusal| {
                refuse(
                    place,
                    format!("host {}: {}", unless_secret(&host.name), why.message),
                    why.hint,
                )
            };
            text.parse::<Address>()
                .map_err(|why| findings.extend(named(why)))
                .ok()
        };
        let (given, reached) = (
            variable("ip"),
            variable("ansible_host").or_else(|| variable("ansible_ssh_host")),
        );
        let mac = variable("mac").or_else(|| variable("mac_address"));
        let (reached, public_name) = match reached {
            Some(reached) if looks_like_address(&reached.0) => (address(reached), None),
            other => (None, other.map(|(name, _)| name)),
        };
        let is_named = !looks_like_address(&host.name) && !is_local(&host.name);
        let key = if is_named || is_local(&host.name) {
            None
        } else {
            Some((host.name.clone(), &host.place))
        };
        let (ip, reached) = match (given, key) {
            // Without `ansible_host`, Ansible connects to the key.
            (Some(given), Some(key)) => (address(given), reached.or_else(|| address(key))),
            (Some(own), None) | (None, Some(own)) => (address(own), reached),
            (None, None) => (reached, None),
        };
        let spelled = host.name.to_lowercase().replace('_', "-");
        let name = if is_named {
            spelled.trim_end_matches('.').parse().ok()
        } else {
            None
        };
        if is_named && name.is_none() {
            notes.leave(
                format!("the name {}", host.name),
                "Kubernetes would refuse it, so the node is named by its role",
            );
        }
        let public_ip = if reached == ip { None } else { reached };
        let mac = match mac.map(|(text, _)| text.parse()) {
            Some(Err(_)) => {
                notes.leave(
                    format!("mac of {}", host.name),
                    "this is not the MAC address of an interface",
                );
                None
            }
            parsed => parsed.and_then(Result::ok),
        };
        Self {
            host,
            role,
            name,
            ip,
            public_ip,
            mac,
            public_name,
        }
    }

    pub fn entry(&self) -> Map {
        yaml::map(
            json!({"name": self.name, "role": self.role, "ip": self.ip, "public_ip": self.public_ip, "mac": self.mac}),
        )
    }

    pub fn has_address(&self, text: &Json) -> bool {
        self.ip
            .iter()
            .chain(&self.public_ip)
            .any(|ip| *text == ip.to_string())
    }
}

/// Hosts that are reached through one address, each on a port of its own, do not have that address.
pub fn drop_what_is_shared(nodes: &mut [Member], notes: &mut Notes) {
    let addresses = repeated(
        nodes
            .iter()
            .flat_map(|node| [node.ip, node.public_ip])
            .flatten(),
    );
    let macs = repeated(nodes.iter().filter_map(|node| node.mac.clone()));
    for node in nodes {
        let host = &node.host.name;
        if node
            .public_ip
            .take_if(|ip| addresses.contains(ip))
            .is_some()
        {
            notes.leave(
                format!("ansible_host of {host}"),
                "other hosts have this address too, so it is no `public_ip`",
            );
        }
        if node.mac.take_if(|mac| macs.contains(mac)).is_some() {
            notes.leave(
                format!("mac of {host}"),
                "other hosts have this MAC address too",
            );
        }
    }
}

fn repeated<T: Clone + Ord>(values: impl Iterator<Item = T>) -> BTreeSet<T> {
    let mut seen = BTreeSet::new();
    values.filter(|value| !seen.insert(value.clone())).collect()
}

/// Refuses what two hosts share, then names the nameless.
pub fn settle(nodes: &mut [Member], findings: &mut Findings) {
    let mut owners: HashMap<String, &Host> = HashMap::new();
    let (has_faults, count) = (findings.has_errors(), nodes.len());
    for node in nodes.iter() {
        let (host, place) = (unless_secret(&node.host.name), &node.host.place);
        let addresses = node.ip.iter().map(|ip| format!("the address {ip}"));
        for claim in addresses.chain(
            node.name
                .iter()
                .map(|name| format!("the node name `{name}`")),
        ) {
            if let Some(first) = owners.insert(claim.clone(), node.host) {
                let message = format!(
                    "host {host} has {claim}, and so has {}",
                    unless_secret(&first.name)
                );
                findings.extend(refuse(place, message, "give each host its own"));
            }
        }
        if node.role == Role::Server && node.ip.is_none() && count > 1 && !has_faults {
            let hint = "give the host the variable `ip`; names are not looked up";
            findings.extend(refuse(
                place,
                format!("the server {host} has no IPv4 address"),
                hint,
            ));
        }
    }
    let taken: HashSet<_> = nodes.iter().filter_map(|node| node.name.clone()).collect();
    for role in [Role::Server, Role::Agent] {
        let mut free = (1..)
            .map(|number| Name(format!("{role}-{number}")))
            .filter(|name| !taken.contains(name));
        nodes
            .iter_mut()
            .filter(|node| node.role == role && node.name.is_none())
            .for_each(|node| node.name = free.next());
    }
}

/// Nothing, where the default from the servers already holds every node.
pub fn networks(nodes: &[Member]) -> Vec<Cidr> {
    let of = |only_servers: bool| -> BTreeSet<Ipv4Net> {
        let chosen = nodes
            .iter()
            .filter(|node| !only_servers || node.role == Role::Server);
        chosen
            .filter_map(|node| Some(*node.ip?.network()))
            .collect()
    };
    let all = of(false);
    if all == of(true) {
        return Vec::new();
    }
    // Joined, single addresses would pass for a subnet whose first and last ones no host can have.
    let (single, subnets): (Vec<_>, _) = all.into_iter().partition(|net| net.prefix_len() == 32);
    Ipv4Net::aggregate(&subnets)
        .into_iter()
        .chain(single)
        .map(Cidr)
        .collect()
}
