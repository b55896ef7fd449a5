//! Who a node is, and whom it asks before it founds or joins the cluster.

use crate::config::Role;
use crate::features::draft::Draft;

pub fn add(draft: &mut Draft) {
    add_identity(draft);
    add_peers(draft);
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
    let Some(secrets) = &cluster.secrets else {
        return;
    };
    let others = cluster
        .servers()
        .filter(|server| server.name != machine.name);
    let peers: Vec<_> = others
        .filter_map(|server| Some(format!("{}={}", server.name, server.ip?)))
        .collect();
    if peers.is_empty() {
        return;
    }
    let by_role = match machine.role {
        Role::Server if machine.is_founder => "founding",
        Role::Server => "fresh",
        Role::Agent => "agent",
    };
    scripts.extend(["joining", by_role]);
    env.extend("PEERS", peers);
    env.add("API_PORT", cluster.config.api.port());
    env.add("CA_HASH", secrets.ca_hash());
}
