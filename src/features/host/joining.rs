//! Who a node is, and whom it asks before it founds or joins the cluster.

use super::backup;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::{Config, Role};
use crate::engine;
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

/// See scripts/node/empty-log.sh. The one-line form keeps no record of having run.
pub fn add_repair(draft: &mut Draft) {
    if draft.scripts.contains(&"founding") {
        draft.scripts.push("empty-log");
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
    let by_role = match machine.role {
        Role::Server if machine.is_founder => "founding",
        Role::Server => "fresh",
        Role::Agent => "agent",
    };
    scripts.extend(["joining", by_role]);
    let facts = engine::of(&cluster.config).facts();
    let knows_one_address = cluster.config.join.is_some() || facts.local_api_port.is_none();
    if machine.role == Role::Agent && knows_one_address {
        scripts.push("one-address");
        env.extend("SERVER", cluster.one_address(facts.join_port));
        return;
    }
    let others = cluster
        .servers()
        .filter(|server| server.name != machine.name);
    env.extend(
        "PEERS",
        others.filter_map(|server| Some(format!("{}={}", server.name, server.ip?))),
    );
    env.add("API_PORT", facts.join_port);
}

fn add_founding_checks(draft: &mut Draft) {
    let restores = backup::restores(draft.inputs, draft.machine);
    let Draft {
        cluster,
        machine,
        env,
        scripts,
        ..
    } = draft;
    if machine.is_founder {
        // Their checks run in this order. A peer may have a pool that this file does not know of.
        let has_peers = cluster.servers().len() > 1;
        if has_peers {
            scripts.push("peers");
        }
        scripts.push("traces");
        // One that restores never founds, and is meant to find what the cluster left.
        let has_bucket = backup::has_bucket(cluster, machine);
        if has_bucket && !restores {
            scripts.push("old-snapshots");
        }
        if (has_peers || has_bucket || machine.pool.is_some()) && !restores {
            scripts.push("old-pools");
        }
        env.extend("ENDPOINTS", shared_addresses(&cluster.config));
        env.extend("START_AFRESH", &machine.start_afresh);
    }
    // The other servers cannot know whether the first has been told to start afresh.
    let may_start_afresh = !machine.is_founder || machine.start_afresh.is_some();
    if machine.role == Role::Server && machine.pool.is_some() && may_start_afresh {
        scripts.push("pool-reuse");
    }
}

/// The endpoint and the VIP, each as `HOST:PORT`.
fn shared_addresses(config: &Config) -> Vec<String> {
    let (api, port) = (&config.api, engine::of(config).facts().join_port);
    let mut addresses = Vec::new();
    match &api.endpoint {
        // Its own port leads to the API's.
        Some(endpoint) if port == api.port() => {
            addresses.push(endpoint.url(port).replace("https://", ""))
        }
        Some(endpoint) => addresses.push(format!("{}:{port}", endpoint.host())),
        None => {}
    }
    addresses.extend(api.vip.map(|vip| format!("{vip}:{port}")));
    addresses.dedup();
    addresses
}
