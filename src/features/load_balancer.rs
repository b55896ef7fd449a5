//! MetalLB: the addresses that Services get, announced by ARP or BGP.

use std::fmt::{self, Display};
use std::num::NonZeroU32;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Draft, platform};
use crate::checked;
use crate::cluster::Cluster;
use crate::config::values::not_a;
use crate::config::{Address, Cidr};
use crate::findings::Refusal;
use crate::yaml::Report;

const NAME: &str = "cozystack";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "LoadBalancer")]
pub struct Settings {
    /// Addresses that nothing else uses.
    pub addresses: Vec<AddressRange>,
    /// Announces them to routers. Default: ARP on the nodes' own network.
    pub bgp: Option<Bgp>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bgp {
    /// The cluster's AS number.
    pub asn: NonZeroU32,
    /// The routers.
    pub peers: Vec<Peer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peer {
    /// The router's address.
    pub address: Address,
    /// The router's AS number.
    pub asn: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub first: Address,
    pub last: Address,
}

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

impl Span {
    fn of(network: Cidr) -> Self {
        Self { first: Address(network.network()), last: Address(network.broadcast()) }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

checked!(
    /// An address, a network, or `FIRST-LAST`.
    AddressRange(Span) = parse_address_range
);

fn parse_address_range(text: &str) -> Result<Span, Refusal> {
    if text.contains('/') {
        return text.parse().map(Span::of);
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let span = Span { first: first.parse()?, last: last.parse()? };
    if span.first <= span.last { Ok(span) } else { Err(not_a("a range", text, "put the lower address first")) }
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let Some(settings) = &cluster.config.load_balancer else { return };
    let is_written_empty =
        |at: &str| cluster.document.root.at(at).is_some_and(|list| list.text().is_none() && list.items().is_empty());
    for at in ["load_balancer.addresses", "load_balancer.bgp.peers"].into_iter().filter(|at| is_written_empty(at)) {
        report.error(at, "this list is empty", "add an entry, or remove the section");
    }
    let one = |address| Span { first: address, last: address };
    let nodes =
        cluster.machines.iter().filter_map(|machine| Some((format!("the node `{}`", machine.name), one(machine.ip?))));
    let ranges = cluster.config.network.cluster_ranges().map(|(key, range)| (format!("`{key}`"), Span::of(range)));
    let mut taken: Vec<_> =
        nodes.chain(ranges).chain(cluster.config.api.vip.map(|vip| ("`api.vip`".into(), one(vip)))).collect();
    for (index, range) in settings.addresses.iter().enumerate() {
        if let Some((owner, _)) = taken.iter().find(|(_, span)| range.overlaps(span)) {
            report.error(
                format!("load_balancer.addresses.{index}"),
                format!("{range} overlaps {owner}"),
                "give addresses that nothing else uses",
            );
        }
        taken.push(("an earlier range".into(), range.0));
    }
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let Some(settings) = draft.cluster.config.load_balancer.as_ref().filter(|_| draft.machine.is_founder) else {
        return Ok(());
    };
    let object = |version: &str, kind: &str, name: &str, spec: Value| {
        let metadata = json!({"name": name, "namespace": "cozy-metallb"});
        json!({"apiVersion": format!("metallb.io/{version}"), "kind": kind, "metadata": metadata, "spec": spec})
    };
    let advertisement = if settings.bgp.is_some() { "BGPAdvertisement" } else { "L2Advertisement" };
    let mut objects = vec![
        object("v1beta1", "IPAddressPool", NAME, json!({"addresses": settings.addresses})),
        object("v1beta1", advertisement, NAME, json!({"ipAddressPools": [NAME]})),
    ];
    for (bgp, peer) in settings.bgp.iter().flat_map(|bgp| bgp.peers.iter().map(move |peer| (bgp, peer))) {
        let spec = json!({"myASN": bgp.asn, "peerASN": peer.asn, "peerAddress": peer.address});
        objects.push(object("v1beta2", "BGPPeer", &format!("peer-{}", peer.address), spec));
    }
    platform::add_objects(draft, "40-load-balancer", &objects)
}
