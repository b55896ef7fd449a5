//! The setting that lets the first server found over old pools.

use crate::common::{Project, assert_has};

fn two_servers(first: &str, second: &str) -> Project {
    Project::new(&format!(
        "distro: debian12
nodes:
  - {{name: one, role: server, ip: 10.0.0.10, data_disks: [/dev/sdb], {first}}}
  - {{name: two, role: server, ip: 10.0.0.11, data_disks: [/dev/sdb], {second}}}"
    ))
}

#[test]
fn start_afresh_changes_only_the_first_servers_file() {
    let told = two_servers("start_afresh: POOL-1A2B3C4D", "");
    assert_eq!(told.node("one").env("START_AFRESH"), ["pool-1a2b3c4d"]);
    let second = "render --node two";
    assert_eq!(told.bytes(second), two_servers("", "").bytes(second));
}

#[test]
fn start_afresh_must_name_pools_and_stand_on_the_first_server() {
    for value in ["true", "all", "pool-1a2b", "pool-1a2b3c4x"] {
        let said = two_servers(&format!("start_afresh: {value}"), "").refused("check");
        assert_has(&said, &["is not a name of old pools", "status"]);
    }
    let said = two_servers("", "start_afresh: pool-1a2b3c4d").refused("check");
    assert_has(&said, &["`two` never founds", "the first server"]);
}
