//! Founding, joining and rebuilding never make a second cluster. k3s and Cozystack are stand-ins.

mod starting;

use crate::cluster::{
    ETCD_DATA, PACKAGE, THREE_SERVERS, assert_one_cluster, cluster_id, get, revisions, wait_nodes,
    wait_saying,
};
use cozybake_lab::{Guest, Lab, require};
use serde_json::Value;
use std::fs;

/// Counts the starts of the k3s program itself.
const K3S_STARTS: &str = "journalctl -b -u 'k3s*' -o cat | grep -c '^time=' || true";

/// Waits until a stage has tried a few more times, so that "it has not yet" means "it will not".
fn let_it_try(guest: &Guest, stage: &str) {
    let seconds = || {
        guest.wait_stage(stage, "waiting")["seconds"]
            .as_u64()
            .unwrap()
    };
    let start = seconds();
    guest.wait_for("more tries", || require(seconds() >= start + 4, "too soon"));
}

#[track_caller]
pub fn assert_holds_back(guest: &Guest, reason: &str) {
    wait_saying(guest, "k3s", "waiting", reason);
    let_it_try(guest, "k3s");
    assert_eq!(guest.sh(K3S_STARTS), "0");
    assert_eq!(guest.try_sh("cozybake-node status").code, 3);
}

/// Runs the command that a stage's remedy ends with.
pub fn follow_remedy(server: &Guest, stage: &Value) {
    let (_, command) = stage["remedy"].as_str().unwrap().split_once(": ").unwrap();
    server.wait_until(&format!("k3s {command}"));
}

#[test]
fn slow_a_late_server_a_file_launched_twice_and_an_agent_that_joins_while_the_first_server_is_rebuilt()
 {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12\nnodes:{THREE_SERVERS}\n  - {{name: a1, role: agent, ip: 10.0.0.20}}"
    ));
    let s1 = lab.machine("s1").ip("10.0.0.10").start();
    let s2 = lab.machine("s2").ip("10.0.0.11").start();
    let twin = lab.machine("twin").node("s1").ip("10.0.0.99").start();
    wait_saying(&s2, "k3s", "waiting", "no server of this cluster runs yet");
    assert_holds_back(&s1, "no answer from s3=10.0.0.12");
    s1.wait_console("no answer from s3=10.0.0.12 (remedy: start every server");

    // The server that was waiting loses power, and the last one arrives.
    s2.power_cut();
    s2.power_on();
    let s3 = lab.machine("s3").ip("10.0.0.12").start();
    [&s1, &s2, &s3].into_iter().for_each(Guest::wait_done);
    assert_holds_back(&twin, "this machine does not have 10.0.0.10");
    twin.power_cut();

    // What the admin changes must outlast the rebuild.
    s2.sh(&format!(
        r#"k3s kubectl patch {PACKAGE} --type merge -p '{{"spec": {{"variant": "isp-full"}}}}'
        k3s kubectl -n cozy-system delete configmap cozystack"#
    ));
    let platform = |server| {
        (
            cluster_id(server),
            get(server, PACKAGE),
            revisions(server),
            get(server, "-n cozy-system configmaps"),
        )
    };
    let before = platform(&s2);

    s1.power_cut();
    let a1 = lab.machine("a1").ip("10.0.0.20").start();
    a1.wait_done();

    [&s2, &s3].into_iter().for_each(Guest::unplug);
    s1.rebuild();
    assert_holds_back(&s1, "no answer from s2=10.0.0.11 s3=10.0.0.12");
    [&s2, &s3].into_iter().for_each(Guest::plug);
    let refused = wait_saying(&s1, "k3s", "retrying", "duplicate node name");
    s1.wait_until("(($(systemctl show k3s -P NRestarts) >= 2))");
    assert_eq!(
        s1.console().matches("duplicate node name").count(),
        1,
        "restarts flood the console"
    );
    follow_remedy(&s2, &refused);
    s1.wait_done();

    assert_one_cluster(&[&s1, &s2, &s3]);
    assert_eq!(platform(&s1), before);
    wait_nodes(&s1, "a1 10.0.0.20 s1 10.0.0.10 s2 10.0.0.11 s3 10.0.0.12");
}

#[test]
fn only_a_peer_of_this_cluster_that_stays_fresh_lets_the_first_server_found() {
    let lab = Lab::new();
    lab.cluster(
        "distro: debian12\ncozystack: {create_package: false}
nodes: [{name: s1, role: server, ip: 10.0.0.10}, {name: s2, role: server, ip: 10.0.0.11}]",
    );
    // The lab plays s2, and serves another cluster's CA on its API port.
    lab.sh("ip address add 10.0.0.11/32 dev br0
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other -keyout key -out cacerts");
    let answer = lab.write(
        "answer",
        "echo $(sha256sum <cacerts | cut -c -64) s2 steady",
    );
    lab.spawn(
        "api",
        "exec openssl s_server -WWW -accept 10.0.0.11:6443 -key key -cert cacerts",
    );
    lab.spawn(
        "fresh",
        "exec systemd-socket-activate --accept --inetd -l 10.0.0.11:2380 /bin/bash answer",
    );
    lab.wait_until(
        "curl -fsk https://10.0.0.11:6443/cacerts | cmp - cacerts; grep 's2 steady' </dev/tcp/10.0.0.11/2380",
    );

    let s1 = lab.machine("s1").ip("10.0.0.10").start();
    assert_holds_back(&s1, "no answer from s2");
    let ca_hash = s1.sh(". /etc/cozybake/node.env; echo $CA_HASH");
    let say = |words: &str| fs::write(&answer, format!("echo {ca_hash} {words}")).unwrap();
    say("s2 $SRANDOM");
    assert_holds_back(&s1, "a server has restarted");
    say("s3 steady");
    assert_holds_back(&s1, "no answer from s2");
    say("s2 steady 1a2b3c4d");
    wait_saying(&s1, "k3s", "waiting", "left pools: s2=1a2b3c4d");
    say("s2 steady");
    s1.wait_until(&format!("test -d {ETCD_DATA}"));
    wait_saying(&s1, "platform", "waiting", "waiting for the servers");
    let_it_try(&s1, "platform");
    assert_eq!(
        revisions(&s1),
        "",
        "the chart came before every server had registered"
    );
}

/// Two servers, of which the second has data and is not yet a full member of etcd.
fn half_joined(lab: &Lab) -> [Guest; 2] {
    lab.cluster(
        "distro: debian12\ncozystack: {create_package: false}\nagent_groups: [{name: workers}]
nodes: [{name: s1, role: server, ip: 10.0.0.10}, {name: s2, role: server, ip: 10.0.0.11}]",
    );
    let s1 = lab
        .machine("s1")
        .ip("10.0.0.10")
        .file("/etc/lab/hold/promotion", "")
        .start();
    let s2 = lab.machine("s2").ip("10.0.0.11").start();
    s2.wait_until(&format!("test -d {ETCD_DATA}"));
    s1.wait_until("etcdctl member list | grep 's2-.*true$'");
    [s1, s2]
}

#[test]
fn slow_a_half_joined_server_outlasts_a_reboot_and_a_wrong_token_is_named() {
    let lab = Lab::new();
    let [s1, s2] = half_joined(&lab);
    s2.reboot();
    s2.wait_until("pgrep -x etcd");
    s1.sh("rm /etc/lab/hold/promotion");
    s2.wait_done();
    assert_one_cluster(&[&s1, &s2]);

    // A full member asks no other server before it starts k3s.
    s2.sh("systemctl restart k3s || :; test ! -s /run/cozybake/k3s.env");

    let spoil_token = "sed -i 's/::node:./::node:x/' /etc/rancher/k3s/config.yaml";
    let agent = lab
        .machine("localhost")
        .node("workers")
        .ip("10.0.0.20")
        .before(spoil_token)
        .start();
    let refused = wait_saying(&agent, "k3s", "retrying", "not authorized");
    assert_eq!(
        refused["remedy"],
        "render every node from the same cluster file"
    );
}

#[test]
fn slow_a_half_joined_peer_keeps_the_first_server_from_founding() {
    let lab = Lab::new();
    let [first, s2] = half_joined(&lab);
    first.power_cut();

    // The peer has data and cannot serve it. Whether its k3s runs or not, it is not fresh.
    let s1 = lab.machine("s1-again").node("s1").ip("10.0.0.10").start();
    s1.wait_console("this cluster answers at 10.0.0.11:6443");
    s2.sh("systemctl stop k3s");
    assert_holds_back(&s1, "no answer from s2");
    s2.reboot();
    wait_saying(
        &s2,
        "k3s",
        "retrying",
        "Failed to reconcile with temporary etcd",
    );
    let_it_try(&s1, "k3s");
    s1.sh(&format!("test ! -e {ETCD_DATA}"));

    // Once no server has data, there is no cluster to split. But this one has seen it run.
    s2.rebuild();
    wait_saying(&s1, "k3s", "waiting", "this cluster has run before");
    s1.rebuild();
    [&s1, &s2].into_iter().for_each(Guest::wait_done);
    assert_one_cluster(&[&s1, &s2]);
}

#[test]
fn slow_two_servers_whose_first_choice_fails_never_wait_for_each_other() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12\ncozystack: {{create_package: false}}\nnodes:{THREE_SERVERS}"
    ));
    let s1 = lab
        .machine("s1")
        .ip("10.0.0.10")
        .file("/etc/lab/hold/member-list", "")
        .start();
    let s2 = lab.machine("s2").ip("10.0.0.11").start();
    // With another agent token, its passwords are not those of the datastore.
    let s3 = lab
        .machine("s3")
        .ip("10.0.0.12")
        .before("sed -i.right 's/^agent-token:.*/agent-token: other/' /etc/rancher/k3s/config.yaml")
        .start();
    wait_saying(&s2, "k3s", "waiting", "Waiting to retrieve etcd");
    s3.wait_until("journalctl -u k3s | grep 'retrieve etcd'");
    s1.unplug();

    // The other one shows the CA all the while, and then gives up by itself.
    s3.sh("systemctl restart --no-block k3s");
    for server in [&s3, &s2] {
        wait_saying(server, "k3s", "waiting", "no server of this cluster runs");
    }
    s1.sh("rm /etc/lab/hold/member-list");
    s1.plug();

    let refused = wait_saying(&s3, "k3s", "retrying", "cred/passwd newer than datastore");
    assert_eq!(refused["remedy"], "remove the files that it names");
    s3.sh("mv /etc/rancher/k3s/config.yaml{.right,}; rm /var/lib/rancher/k3s/server/cred/passwd");
    [&s1, &s2, &s3].into_iter().for_each(Guest::wait_done);
    assert_one_cluster(&[&s1, &s2, &s3]);
}

#[test]
fn slow_a_removed_member_rejoins_and_an_agent_gives_up_on_a_dead_server() {
    let lab = Lab::new();
    let nodes = format!("nodes:{THREE_SERVERS}\n  - {{name: a1, role: agent, ip: 10.0.0.20}}");
    lab.cluster(&format!("distro: debian12\n{nodes}"));
    let [s1, s2, s3] = [
        ("s1", "10.0.0.10"),
        ("s2", "10.0.0.11"),
        ("s3", "10.0.0.12"),
    ]
    .map(|(name, ip)| lab.machine(name).ip(ip).start());
    [&s1, &s2, &s3].into_iter().for_each(Guest::wait_done);
    let id = cluster_id(&s2);

    // The server that the agent chose first goes out of its reach just before k3s starts.
    let lose_server = r#"#!/bin/sh
[ -e /run/lost ] && exit
grep -o '10[0-9.]*' /etc/rancher/k3s/config.yaml.d/60-server.yaml >/run/lost
iptables -I OUTPUT -d "$(cat /run/lost)" -j REJECT"#;
    let a1 = lab
        .machine("a1")
        .ip("10.0.0.20")
        .file("/usr/local/bin/lose-server", lose_server)
        .file(
            "/etc/systemd/system/k3s-agent.service.d/lab.conf",
            "[Service]\nExecStartPre=/usr/local/bin/lose-server\n",
        )
        .start();
    wait_saying(&a1, "k3s", "waiting", "failed to get CA certs");

    // k3s discards a removed member's data by itself, after the stage has looked at it.
    let member = |server| {
        get(server, "node s1")["metadata"]["annotations"]["etcd.k3s.cattle.io/node-name"].take()
    };
    let old = member(&s2);
    s2.sh("k3s kubectl annotate node s1 etcd.k3s.cattle.io/remove=true");
    s2.wait_for("a new member", || {
        Some(member(&s2))
            .filter(|new| new.is_string() && *new != old)
            .ok_or("none".into())
    });
    s1.wait_done();
    assert_eq!(cluster_id(&s1), id);
    assert_one_cluster(&[&s1, &s2, &s3]);
    a1.wait_done();

    // A server rendered from an edited file says so, and joins once it matches again.
    s3.power_cut();
    s2.wait_until("k3s kubectl delete node s3 --ignore-not-found");
    lab.cluster(&format!(
        "distro: debian12\nnetwork: {{service_cidr: 10.44.0.0/16}}\n{nodes}"
    ));
    let odd = lab.machine("odd").node("s3").ip("10.0.0.12").start();
    let refused = wait_saying(
        &odd,
        "k3s",
        "retrying",
        "critical configuration value mismatch",
    );
    assert_eq!(
        refused["remedy"],
        "render every node from the same cluster file"
    );
    odd.power_cut();
    s3.rebuild();
    // Without its Node, it is a new server to Cilium's policy.
    lab.cluster(&format!("distro: debian12\n{nodes}"));
    lab.sh("cozybake apply --yes");
    s3.wait_done();
    assert_one_cluster(&[&s1, &s2, &s3]);
}

/// As a power cut leaves it before etcd has written its first entry.
pub fn empty_etcds_log(guest: &Guest, folder: &str) {
    guest.offline_sh(&format!(
        "cd $ROOT{folder}; truncate -s 80 *.wal; truncate -s 64MB *.wal"
    ));
}

#[test]
fn slow_the_first_server_founds_after_a_power_cut_in_etcds_first_moments() {
    let lab = Lab::new();
    lab.cluster("distro: debian12\nnodes: [{name: s1, role: server, ip: 10.0.0.10}]");
    let s1 = lab.machine("s1").ip("10.0.0.10").start();
    s1.wait_until(&format!("test -e {ETCD_DATA}"));
    s1.power_cut();
    empty_etcds_log(&s1, ETCD_DATA);
    s1.power_on();
    s1.wait_done();
}
