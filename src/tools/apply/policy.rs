//! Cozystack's Cilium policy keeps everything but the cluster's nodes from etcd, and a server
//! becomes a node only after it has joined etcd. So a new server needs an exemption for a while.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::{Client, items, text};

pub const TITLE: &str = "CiliumClusterwideNetworkPolicy/restrict-system-components";
const PATH: &str = "/apis/cilium.io/v2/ciliumclusterwidenetworkpolicies/restrict-system-components";
/// Written together with the exemption, so that any later run can take that back.
const NOTE: &str = "cozybake/exemption";
const ETCD_PORTS: [&str; 2] = ["2379", "2380"];

#[derive(Serialize, Deserialize)]
struct Exemption {
    addresses: Vec<Ipv4Addr>,
    /// The policy's `ingressDeny` without it.
    before: Vec<Value>,
}

pub struct Policy(Value);

impl Policy {
    pub fn read(client: &Client) -> Result<Option<Self>> {
        Ok(client.get(PATH)?.map(Self))
    }

    fn rules(&self) -> &[Value] {
        items(&self.0["spec"]["ingressDeny"])
    }

    fn exemption(&self) -> Result<Option<Exemption>> {
        let note = self.0["metadata"]["annotations"][NOTE].as_str();
        let read = note.map(serde_json::from_str).transpose();
        read.with_context(|| format!("reading the annotation {NOTE} of {TITLE}"))
    }

    pub fn exempted(&self) -> Result<Vec<Ipv4Addr>> {
        Ok(self
            .exemption()?
            .map_or(Vec::new(), |found| found.addresses))
    }

    /// Helm or an admin may have changed the rules meanwhile, and that stands.
    fn closed_rules(&self) -> Result<Vec<Value>> {
        let Some(Exemption { addresses, before }) = self.exemption()? else {
            return Ok(self.rules().to_vec());
        };
        if self.rules() == opened(&before, &addresses) {
            return Ok(before);
        }
        let (ours, mut rules) = (json!(all_but(&addresses)), self.rules().to_vec());
        for rule in rules.iter_mut().filter(|rule| rule["fromCIDR"] == ours) {
            *rule = json!({"fromEntities": ["world"], "toPorts": rule["toPorts"]});
        }
        Ok(rules)
    }

    /// Exempts these addresses and no others. With none, the policy is as Cozystack made it.
    pub fn exempt(&self, client: &Client, addresses: &[Ipv4Addr]) -> Result<()> {
        let before = self.closed_rules()?;
        let (rules, note) = if addresses.is_empty() {
            (before, None)
        } else {
            let (rules, addresses) = (opened(&before, addresses), addresses.to_vec());
            let note = serde_json::to_string(&Exemption { addresses, before })?;
            (rules, Some(note))
        };
        if rules == self.rules() && addresses == self.exempted()? {
            return Ok(());
        }
        let patch =
            json!({"metadata": {"annotations": {NOTE: note}}, "spec": {"ingressDeny": rules}});
        client.merge(PATH, &self.0, patch)
    }
}

/// In Cilium no rule can allow what another denies. So etcd's ports move out of the rule against
/// the world, into one against every other address.
fn opened(rules: &[Value], addresses: &[Ipv4Addr]) -> Vec<Value> {
    let mut result = Vec::new();
    for rule in rules {
        let (etcd, others) = split_ports(&rule["toPorts"]);
        if rule["fromEntities"] != json!(["world"]) || etcd.is_empty() {
            result.push(rule.clone());
            continue;
        }
        // A rule without ports would deny them all.
        if !others.is_empty() {
            result.push(json!({"fromEntities": ["world"], "toPorts": others}));
        }
        result.push(json!({"fromCIDR": all_but(addresses), "toPorts": etcd}));
    }
    result
}

/// A rule's `toPorts` with only etcd's, and with only the others.
fn split_ports(to_ports: &Value) -> (Vec<Value>, Vec<Value>) {
    let (mut etcd, mut others) = (Vec::new(), Vec::new());
    for entry in items(to_ports) {
        let (ours, theirs): (Vec<_>, Vec<_>) = items(&entry["ports"])
            .iter()
            .partition(|port| ETCD_PORTS.contains(&text(&port["port"])));
        if !ours.is_empty() {
            etcd.push(json!({"ports": ours}));
        }
        if !theirs.is_empty() {
            others.push(json!({"ports": theirs}));
        }
    }
    (etcd, others)
}

/// As plain ranges, since Cilium takes a /0 for the whole world.
fn all_but(addresses: &[Ipv4Addr]) -> Vec<String> {
    let (mut ranges, mut undecided) = (Vec::new(), vec![Ipv4Net::default()]);
    while let Some(range) = undecided.pop() {
        if !addresses.iter().any(|address| range.contains(address)) {
            ranges.push(range);
        } else if let Ok(halves) = range.subnets(range.prefix_len() + 1) {
            undecided.extend(halves);
        }
    }
    ranges.sort();
    let ranges = ranges.iter().map(ToString::to_string);
    ranges.chain(["::/1".into(), "8000::/1".into()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW: [Ipv4Addr; 2] = [Ipv4Addr::new(10, 0, 0, 11), Ipv4Addr::new(10, 0, 0, 12)];

    fn rule(ports: &[&str]) -> Value {
        let ports = Vec::from_iter(ports.iter().map(|port| json!({"port": port})));
        json!({"fromEntities": ["world"], "toPorts": [{"ports": ports}]})
    }

    #[test]
    fn every_other_address_stays_denied() {
        let ranges = all_but(&NEW);
        let ranges = Vec::from_iter(
            ranges
                .iter()
                .filter_map(|text| text.parse::<Ipv4Net>().ok()),
        );
        let size = |range: &Ipv4Net| 1_u64 << (32 - range.prefix_len());
        assert_eq!(ranges.iter().map(size).sum::<u64>(), (1 << 32) - 2);
        assert!(
            !ranges
                .iter()
                .any(|range| NEW.iter().any(|ip| range.contains(ip)))
        );
    }

    #[test]
    fn closing_gives_back_the_rules_and_keeps_what_others_changed_meanwhile() {
        let before = vec![rule(&["2379", "2380", "10250"])];
        let open = opened(&before, &NEW);
        assert_eq!(open[0], rule(&["10250"]));
        let closed = |rules: &[Value]| {
            let note = json!({"addresses": NEW, "before": before}).to_string();
            let metadata = json!({"annotations": {NOTE: note}});
            let policy = Policy(json!({"metadata": metadata, "spec": {"ingressDeny": rules}}));
            policy.closed_rules().unwrap()
        };
        assert_eq!(closed(&open), before);
        assert_eq!(
            closed(&[rule(&["22"]), open[1].clone()]),
            [rule(&["22"]), rule(&["2379", "2380"])]
        );
        let upgraded = [rule(&["2379", "2380", "9999"])];
        assert_eq!(closed(&upgraded), upgraded);
        assert_eq!(opened(&[rule(&["2379"])], &NEW).len(), 1);
    }
}
