//! MetalLB: the addresses that Services get, announced by ARP or BGP.

use anyhow::Result;
use serde_json::json;

use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::load_balancer::Peer;
use crate::features::{Draft, objects};

pub fn check(cluster: &Cluster, report: &mut Report) {
    if cluster.config.load_balancer.is_none() {
        return;
    }
    let is_written_empty = |at: &str| {
        cluster
            .document
            .root
            .at(at)
            .is_some_and(|list| list.text().is_none() && list.items().is_empty())
    };
    for at in ["load_balancer.addresses", "load_balancer.bgp.peers"]
        .into_iter()
        .filter(|at| is_written_empty(at))
    {
        report.error(
            at,
            "this list is empty",
            "add an entry, or remove the section",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let Some(settings) = &draft.cluster.config.load_balancer else {
        return Ok(());
    };
    if !draft.machine.is_founder {
        return Ok(());
    }
    let advertisement = if settings.bgp.is_some() {
        "BGPAdvertisement"
    } else {
        "L2Advertisement"
    };
    let values = json!({"addresses": settings.addresses, "advertisement": advertisement});
    let mut all = objects::from_template("metallb", values);
    if let Some(bgp) = &settings.bgp {
        for Peer { address, asn } in &bgp.peers {
            let name = format!("peer-{address}");
            let values = json!({"name": name, "own_asn": bgp.asn, "asn": asn, "address": address});
            all.extend(objects::from_template("metallb-peer", values));
        }
    }
    objects::add(draft, "40-load-balancer", &all)
}
