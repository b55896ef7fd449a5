//! `k3s etcd-snapshot save` and `k3s server --cluster-reset`, with the real etcd's snapshots.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::bootstrap::Bootstrap;
use crate::config::Config;
use crate::etcd::{self, Etcd};
use crate::node::Node;
use crate::parts::Parts;
use crate::system;

const SNAPSHOTS: &str = "/var/lib/rancher/k3s/server/db/snapshots";
const TOKEN: &str = "/var/lib/rancher/k3s/server/token";
/// Keeps a second reset from following by mistake. An ordinary start removes it.
pub const RESET_FLAG: &str = "/var/lib/rancher/k3s/server/db/reset-flag";
pub const SAVE_FLAGS: &str = "etcd-snapshot-dir etcd-snapshot-compress etcd-s3 etcd-server";
pub const RESET_FLAGS: &str = "cluster-reset cluster-reset-restore-path etcd-s3";

fn etcdctl(args: &[&str]) -> Result<()> {
    system::run(Command::new(system::program("etcdctl")).args(args)).map(drop)
}

/// In k3s the running server does it, so that must be found, whatever `https-listen-port` says.
pub fn save(config: &Config) -> Result<()> {
    system::read(TOKEN)?;
    let server = config
        .get("etcd-server")
        .unwrap_or("https://127.0.0.1:6443");
    TcpStream::connect(server.trim_start_matches("https://")).context("failed to get CA certs")?;
    ensure!(
        !config.enabled("etcd-s3") && !config.enabled("etcd-snapshot-compress"),
        "the stand-in neither uploads nor compresses"
    );
    let folder = config.get("etcd-snapshot-dir").unwrap_or(SNAPSHOTS);
    if folder == SNAPSHOTS {
        fs::create_dir_all(folder)?;
    }
    ensure!(
        Path::new(folder).is_dir(),
        "failed to get etcd-snapshot-dir"
    );
    let seconds = time::OffsetDateTime::now_utc().unix_timestamp();
    let name = format!("on-demand-{}-{seconds}", Node::describe(config)?.name);
    etcdctl(&["snapshot", "save", &format!("{folder}/{name}")])?;
    system::log("info", format!("Snapshot {name} saved."));
    Ok(())
}

/// Leaves this server as etcd's only member, under a new name, with the keys that the data holds.
pub fn reset(config: &Config) -> Result<()> {
    ensure!(
        config.enabled("cluster-reset"),
        "invalid flag use; --cluster-reset required with --cluster-reset-restore-path"
    );
    ensure!(
        config.get("server").is_none(),
        "cannot perform cluster-reset while server URL is set - remove server from configuration before resetting"
    );
    let node = Node::describe(config)?;
    match config.get("cluster-reset-restore-path") {
        Some(path) => restore(config, path, &node)?,
        None if system::exists(RESET_FLAG) => {
            bail!("Managed etcd cluster membership was previously reset")
        }
        None => {}
    }
    let member = etcd::new_member_name(&node.name)?;
    system::write(RESET_FLAG, "")?;
    let mut parts = Parts::default();
    etcd::start_alone(&mut parts, &member, &node.ip)?;
    let local = Etcd::at("127.0.0.1")?;
    parts.wait_for(|| local.check())?;
    Bootstrap::take_from(&local, config)?;
    system::log(
        "info",
        "Managed etcd cluster membership has been reset, restart without --cluster-reset flag now.",
    );
    Ok(())
}

fn restore(config: &Config, path: &str, node: &Node) -> Result<()> {
    ensure!(
        config.get("token").is_some() || system::exists(TOKEN),
        "{TOKEN} does not exist, please pass --token to complete the restoration"
    );
    ensure!(
        !config.enabled("etcd-s3"),
        "failed to download snapshot from S3"
    );
    ensure!(
        system::exists(path),
        "etcd: snapshot path does not exist: {path}"
    );
    if system::exists(etcd::DATA) {
        let aside = format!("{}-old-{}", etcd::DATA, system::random_hex(4));
        fs::rename(etcd::DATA, aside)?;
    }
    let url = etcd::peer_url(&node.ip);
    etcdctl(&[
        "snapshot",
        "restore",
        path,
        &format!("--data-dir={}", etcd::DATA),
        &format!("--initial-cluster=default={url}"),
        &format!("--initial-advertise-peer-urls={url}"),
    ])
}
