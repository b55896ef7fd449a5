//! `wait` where there is no cluster. The lab follows real API servers.

use std::net::TcpListener;

use crate::common::{Project, assert_has};
use serde_json::Value;

#[test]
fn a_timeout_names_the_address_and_the_cause() {
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let output = Project::four_nodes("").run(&format!("wait --timeout 0 --json --server {closed}"));
    assert_eq!(output.status.code(), Some(1));
    assert_has(
        &String::from_utf8(output.stderr).unwrap(),
        &[&format!("https://{closed}: Connection refused"), "server-1"],
    );
    let event: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&event["state"], &event["api"]),
        (&"timeout".into(), &Value::Null)
    );
}

#[test]
fn a_server_without_an_address_needs_the_flag() {
    assert_has(
        &Project::new("distro: rocky10").refused("wait"),
        &["--server"],
    );
}
