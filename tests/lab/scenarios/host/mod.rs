//! The install and host stages. Most scenarios boot an agent whose server never comes, which costs
//! no API server.

mod clock;
mod downloads;
mod firewall;
mod head_start;
mod kernel;
pub mod mirrors;
mod packages;
mod preflight;
mod root_volume;
mod rpm;
mod selinux;
mod services;
mod stand_in_distro;
pub mod zfs;

use cozybake_lab::{Guest, Lab, Machine};
use serde_json::Value;

const SERVER_IP: &str = "10.0.0.10";
const AGENT_IP: &str = "10.0.0.20";

/// A lab whose cluster has the nodes `server` and `agent`.
fn lab_with(settings: &str) -> Lab {
    let lab = Lab::new();
    write_cluster(&lab, settings);
    lab
}

fn write_cluster(lab: &Lab, settings: &str) {
    let nodes = format!(
        "[{{name: server, role: server, ip: {SERVER_IP}}}, {{name: agent, role: agent, ip: {AGENT_IP}}}]"
    );
    lab.cluster(&format!("nodes: {nodes}\n{settings}"));
}

fn agent(lab: &Lab) -> Machine<'_> {
    lab.machine("agent").ip(AGENT_IP)
}

fn server(lab: &Lab) -> Machine<'_> {
    lab.machine("server").ip(SERVER_IP)
}

/// The agent, on a profile of the user's own that takes the place of the built-in one of that name.
fn agent_with_profile<'a>(lab: &'a Lab, name: &str, profile: &str) -> Machine<'a> {
    lab.write(&format!("{name}.yaml"), profile);
    agent(lab).user_data(lab.sh(&format!(
        "cozybake render --node agent --profile {name}.yaml"
    )))
}

#[track_caller]
fn wait_prepared(guest: &Guest) {
    guest.wait_stage("host", "done");
}

/// Waits until a stage is being retried because of `cause`, and returns its entry in the status.
#[track_caller]
fn wait_error(guest: &Guest, stage: &str, cause: &str) -> Value {
    guest.wait_for(&format!("{stage} to fail with `{cause}`"), || {
        let entry = guest.wait_stage(stage, "retrying");
        if entry["error"].as_str().unwrap().contains(cause) {
            Ok(entry)
        } else {
            Err(entry.to_string())
        }
    })
}

fn notes(guest: &Guest) -> String {
    guest.status()["notes"].to_string()
}

fn boots(guest: &Guest) -> usize {
    guest.console().matches("Welcome to").count()
}
