//! What an unknown machine asks for. None of it holds a secret.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use axum::body::{self, Body};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde_json::json;

use super::Discovery;
use super::report::{self, Report};
use crate::base::assets;
use crate::base::values::Mac;
use crate::cluster::Machine;
use crate::deliver::deploy::{self, OVERLAY};
use crate::deliver::netboot::server::{Decision, Peer, Server, Shared, decide};
use crate::deliver::netboot::{BootTree, Loader, connection, state};

pub(in crate::deliver::netboot) fn router() -> Router<Arc<Server>> {
    Router::new()
        .route("/discover/{mac}", post(take_report))
        .route(&format!("/discover/{{mac}}/{OVERLAY}"), get(job))
}

async fn job(State(server): Shared, Path(mac): Path<String>) -> Response {
    decide(server, move |server| {
        let (Some(_), Ok(mac)) = (&server.discovery, mac.parse::<Mac>()) else {
            return Ok(None);
        };
        let url = &server.trees.newest().url;
        let context = json!({"url": url, "mac": mac, "max_bytes": report::MAX_BYTES});
        let script = assets::template("deploy/discover.sh.j2", context)?;
        deploy::overlay(script, None).map(Some)
    })
    .await
}

async fn take_report(
    State(server): Shared,
    Extension(peer): Peer,
    Path(mac): Path<String>,
    body: Body,
) -> Response {
    let reading = body::to_bytes(body, report::MAX_BYTES);
    let bytes = match tokio::time::timeout(connection::TIMEOUTS.head, reading).await {
        Ok(Ok(bytes)) => bytes,
        Ok(Err(_)) => return StatusCode::PAYLOAD_TOO_LARGE.into_response(),
        Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
    };
    decide(server, move |server| match mac.parse() {
        Ok(mac) => next_step(
            server,
            &mac,
            peer.ip().to_canonical(),
            &Report::parse(&bytes),
        ),
        Err(_) => Ok(None),
    })
    .await
}

/// In the words that templates/deploy/discover.sh.j2 knows.
fn next_step(server: &Server, mac: &Mac, peer: IpAddr, report: &Report) -> Decision {
    let Some(discovery) = &server.discovery else {
        return Ok(None);
    };
    let (tree, state) = (server.trees.newest(), server.store.read()?);
    if let Some(machine) = tree.with_mac(mac) {
        let step = step_of_listed(server, &tree, machine, &state, peer)?;
        return Ok(Some(step.into()));
    }
    // Its entry still lacks an `install_disk`.
    if tree.listed_with_mac(mac).is_some() {
        return Ok(Some("wait".into()));
    }
    let mut cards = report.interfaces.iter();
    if cards.any(|card| is_known(&tree, &state, &card.mac)) {
        lock(discovery).add_other_card(mac, peer);
        return Ok(Some("restart".into()));
    }
    lock(discovery).show(&tree.project, mac, peer, report);
    Ok(Some("wait".into()))
}

fn lock(discovery: &Mutex<Discovery>) -> MutexGuard<'_, Discovery> {
    discovery.lock().expect("no panic while it is held")
}

fn step_of_listed(
    server: &Server,
    tree: &Arc<BootTree>,
    machine: &Machine,
    state: &state::State,
    peer: IpAddr,
) -> Result<String> {
    if state.is_installed(machine) {
        return Ok("restart".into());
    }
    if tree.installers.contains_key(&machine.profile.name) {
        return Ok("installer".into());
    }
    say_line!("{}: installing; {peer} has waited for this", machine.name);
    let folder = server.begin(tree, machine, state)?;
    Ok(format!("job {}/{folder}/{OVERLAY}", tree.url))
}

/// Whether the cluster file has it anywhere, or it was installed from here.
fn is_known(tree: &BootTree, state: &state::State, mac: &Mac) -> bool {
    state.has_installed(mac) || tree.named_macs.contains(mac)
}

/// The boot script for a card that belongs to no node, unless it is to go on to its disk.
pub(in crate::deliver::netboot) fn boot_script(
    server: &Server,
    tree: &BootTree,
    mac: &Mac,
    loader: Loader,
) -> Result<Option<String>> {
    let is_new = server
        .discovery
        .as_ref()
        .is_some_and(|it| !lock(it).is_other_card(mac));
    if !is_new || is_known(tree, &server.store.read()?, mac) {
        return Ok(None);
    }
    let overlay = format!("discover/{}/{OVERLAY}", mac.replace(':', "-"));
    tree.deploy_script(loader, "looking at this machine", &overlay, mac)
        .map(Some)
}
