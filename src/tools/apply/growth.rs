//! Letting new servers in.

use std::net::Ipv4Addr;

use anyhow::{Context, Result, ensure};

use super::client::Client;
use super::nodes::Nodes;
use super::patience::{Patience, insist};
use super::policy::{self, Policy};
use crate::cluster::{Cluster, Machine};

/// Returns once they have joined. However it ends, the policy is closed again.
pub fn admit(
    client: &Client,
    cluster: &Cluster,
    joiners: &[&Machine],
    patience: &Patience,
) -> Result<()> {
    let joined = patience.until(|| {
        let mut late = Nodes::read(client, cluster)?.joiners(cluster);
        late.retain(|server| joiners.iter().any(|joiner| joiner.name == server.name));
        // Each time, as an upgrade of the platform would put its own rules back.
        exempt(
            client,
            &Vec::from_iter(late.iter().filter_map(|server| Some(server.ip?.0))),
        )?;
        let names = Vec::from_iter(late.iter().map(|server| server.name.as_str()));
        ensure!(names.is_empty(), "not joined yet: {}", names.join(", "));
        Ok(())
    });
    close(client)?;
    joined
}

/// After a run that was killed.
pub fn close_if_left_open(client: &Client, is_dry_run: bool) -> Result<()> {
    let addresses = match Policy::read(client)? {
        Some(policy) => policy.exempted()?,
        None => Vec::new(),
    };
    if addresses.is_empty() {
        return Ok(());
    }
    let addresses = Vec::from_iter(addresses.iter().map(ToString::to_string)).join(", ");
    if is_dry_run {
        say_line!(
            "warning: an earlier run has left etcd open to {addresses}; `cozybake apply` closes it"
        );
        return Ok(());
    }
    close(client)?;
    say_line!("closed etcd to {addresses}, which an earlier run had left open");
    Ok(())
}

fn close(client: &Client) -> Result<()> {
    insist(|| exempt(client, &[]))
        .with_context(|| format!("restoring {}; run `cozybake apply` again", policy::TITLE))
}

fn exempt(client: &Client, addresses: &[Ipv4Addr]) -> Result<()> {
    match Policy::read(client)? {
        Some(policy) => policy.exempt(client, addresses),
        None => Ok(()),
    }
}
