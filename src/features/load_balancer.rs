//! MetalLB: the addresses that Services get, announced by ARP or BGP.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Draft, platform};
use crate::cluster::Cluster;
use crate::config::load_balancer::Span;
use crate::yaml::Report;

const NAME: &str = "cozystack";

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
