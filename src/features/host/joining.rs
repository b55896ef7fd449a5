//! Who a node is, and whom it asks before it founds or joins the cluster.

use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::{Api, Role};
use crate::features::draft::Draft;

pub fn check(cluster: &Cluster, report: &mut Report) {
    for machine in &cluster.machines {
        if machine.start_afresh.is_some() && !machine.is_founder {
            report.error(
                format!("{}.start_afresh", machine.at),
                format!("`{}` never founds the cluster", machine.name),
                "move it to the first server",
            );
        }
    }
}

pub fn add(draft: &mut Draft) {
    add_identity(draft);
    if let Some(secrets) = &draft.cluster.secrets {
        draft.env.add("CA_HASH", secrets.ca_hash());
        add_peers(draft);
        add_founding_checks(draft);
    }
}

fn add_identity(
    Draft {
        cluster,
        machine,
        env,
        scripts,
        ..
    }: &mut Draft,
) {
    env.add("ROLE", machine.role);
    env.add("NODE_NAME", &machine.name);
    if let Some(ip) = machine.ip {
        env.add("NODE_IP", ip);
    } else {
        scripts.push("address");
        env.extend("NODE_CIDRS", &cluster.node_cidrs);
        env.flag("NAME_BY_ADDRESS", machine.is_group);
    }
}

fn add_peers(
    Draft {
        cluster,
        machine,
        env,
        scripts,
        ..
    }: &mut Draft,
) {
    let others = cluster
        .servers()
        .filter(|server| server.name != machine.name);
    let peers = others.filter_map(|server| Some(format!("{}={}", server.name, server.ip?)));
    let by_role = match machine.role {
        Role::Server if machine.is_founder => "founding",
        Role::Server => "fresh",
        Role::Agent => "agent",
    };
    scripts.extend(["joining", by_role]);
    env.extend("PEERS", peers);
    env.add("API_PORT", cluster.config.api.port());
}

fn add_founding_checks(
    Draft {
        cluster,
        machine,
        env,
        scripts,
        ..
    }: &mut Draft,
) {
    if machine.is_founder {
        // Their checks run in this order. A peer may have a pool that this file does not know of.
        let has_peers = cluster.servers().len() > 1;
        if has_peers {
            scripts.push("peers");
        }
        scripts.push("traces");
        if has_peers || machine.pool.is_some() {
            scripts.push("old-pools");
        }
        env.extend("ENDPOINTS", shared_addresses(&cluster.config.api));
        env.extend("START_AFRESH", &machine.start_afresh);
    }
    // The other servers cannot know whether the first has been told to start afresh.
    let may_start_afresh = !machine.is_founder || machine.start_afresh.is_some();
    if machine.role == Role::Server && machine.pool.is_some() && may_start_afresh {
        scripts.push("pool-reuse");
    }
}

/// The endpoint and the VIP, each as `HOST:PORT`.
fn shared_addresses(api: &Api) -> Vec<String> {
    let mut addresses = Vec::new();
    if let Some(endpoint) = &api.endpoint {
        addresses.push(endpoint.url(api.port()).replace("https://", ""));
    }
    if let Some(vip) = api.vip {
        addresses.push(format!("{vip}:{}", api.port()));
    }
    addresses.dedup();
    addresses
}
