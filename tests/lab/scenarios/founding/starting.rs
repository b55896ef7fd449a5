//! What a node waits for before its engine counts as started: its address, its clock and its kubelet.

use super::{assert_holds_back, follow_remedy};
use crate::cluster::{cluster_id, revisions, wait_nodes, wait_saying};
use cozybake_lab::{Fault, Guest, Lab};

fn assert_rejoined(server: &Guest, name: &str, guest: &Guest) {
    let machine = guest.sh("cat /etc/machine-id");
    server.wait_until(&format!(
        "k3s kubectl wait node/{name} --for=jsonpath={{.status.nodeInfo.machineID}}={machine}"
    ));
}

/// Stands in for a time service that is on, and has synchronised once `/run/synchronised` exists.
const TIMEDATECTL: &str = "#!/bin/sh
printf 'CanNTP=yes\\nNTP=yes\\nNTPSynchronized=%s\\n' $([ -e /run/synchronised ] && echo yes || echo no)";

#[test]
fn slow_two_interfaces_late_addresses_a_late_clock_a_rebuilt_agent_and_a_new_instance_id() {
    let lab = Lab::new();
    lab.cluster(
        "distro: debian12
nodes: [{name: s1, role: server, ip: 192.168.7.10, public_ip: 10.0.0.10, taints: ['only=servers:NoSchedule']}]
agent_groups: [{name: workers}]",
    );
    // The default route is on one interface. The cluster is on the other, which has no address yet.
    let s1 = lab
        .machine("s1")
        .ip("10.0.0.10")
        .nic()
        .file("/usr/local/sbin/timedatectl", TIMEDATECTL)
        .start();
    let workers = ["10.0.0.21", "10.0.0.22"].map(|ip| {
        lab.machine("localhost")
            .node("workers")
            .ip(ip)
            .nic()
            .start()
    });
    let give_address = |guest: &Guest, ip: &str| {
        guest.write(
            "/etc/systemd/network/10-eth1.network",
            format!("[Match]\nName=eth1\n[Network]\nAddress={ip}/24\n"),
        );
        guest.sh("chmod 644 /etc/systemd/network/*; networkctl reload");
    };
    assert_holds_back(&s1, "this machine does not have 192.168.7.10");
    wait_saying(
        &workers[0],
        "k3s",
        "waiting",
        "no address in 192.168.7.0/24",
    );
    give_address(&s1, "192.168.7.10");
    assert_holds_back(&s1, "not synchronised yet");
    s1.sh("touch /run/synchronised");

    // Nothing can run the installer's hook until a machine without taints has joined.
    s1.wait_until("k3s kubectl -n kube-system get job cozy-system-labeler");
    give_address(&workers[0], "192.168.7.21");
    give_address(&workers[1], "192.168.7.22");
    let all = [&s1, &workers[0], &workers[1]];
    all.into_iter().for_each(Guest::wait_done);
    let expected =
        "s1 192.168.7.10 workers-192-168-7-21 192.168.7.21 workers-192-168-7-22 192.168.7.22";
    wait_nodes(&s1, expected);
    s1.sh(
        "etcdctl member list | grep -F https://192.168.7.10:2380; pgrep -f -- --advertise-address=192.168.7.10'( |$)'",
    );

    workers[0].rebuild();
    give_address(&workers[0], "192.168.7.21");
    workers[0].wait_done();
    assert_rejoined(&s1, "workers-192-168-7-21", &workers[0]);

    workers[0].sh("systemctl stop k3s-agent; echo another >/etc/rancher/node/password");
    workers[0].sh("systemctl start --no-block k3s-agent");
    follow_remedy(
        &s1,
        &wait_saying(&workers[0], "k3s", "retrying", "Node password rejected"),
    );
    workers[0].wait_done();

    // cloud-init writes everything again, with no mirror in reach and a clock that never
    // synchronises.
    [lab.mirror(), lab.downloads(), lab.registry()]
        .iter()
        .for_each(|service| service.set(Fault::Down));
    let kept = || {
        (
            cluster_id(&s1),
            revisions(&s1),
            s1.sh("stat -c %y /var/lib/rancher/k3s/server/tls/*-ca.*"),
        )
    };
    let written = || s1.sh("stat -c %y /etc/rancher/k3s/config.yaml");
    let (before, first_written, console) = (kept(), written(), s1.console().len());
    for guest in [&s1, &workers[1]] {
        guest.sh("sed -i 's/^instance-id:.*/instance-id: another/' /var/lib/cloud/seed/nocloud/meta-data");
        guest.reboot();
    }
    for guest in [&s1, &workers[1]] {
        guest.wait_until("test -e /run/cloud-init/result.json");
        guest.wait_done();
        assert_eq!(
            guest.sh(
                "systemctl --failed --no-legend; journalctl -b | grep 'ordering cycle' || true"
            ),
            ""
        );
    }
    assert_ne!(written(), first_written);
    assert_eq!(kept(), before);
    wait_nodes(&s1, expected);
    let second_boot = s1.console().split_off(console);
    assert!(
        second_boot.contains("k3s done")
            && !second_boot.contains("retrying")
            && !second_boot.contains("clock"),
        "{second_boot}"
    );
}

#[test]
fn slow_a_clock_that_never_synchronises_is_a_warning() {
    let lab = Lab::new();
    lab.cluster("distro: debian12\ncozystack: {create_package: false}");
    let server = lab
        .machine("server-1")
        .ip("10.0.0.10")
        .file("/usr/local/sbin/timedatectl", TIMEDATECTL)
        .start();
    assert_holds_back(&server, "not synchronised yet");
    server.wait_done();
    assert!(
        server.status()["notes"]
            .to_string()
            .contains("the clock is not synchronised")
    );
    assert_eq!(server.sh("k3s kubectl get packages -o name"), "");
}

#[test]
fn slow_a_server_is_not_done_while_its_kubelet_refuses_a_setting() {
    let lab = Lab::new();
    lab.cluster("distro: debian12\ncozystack: {create_package: false}");
    let setting = "/etc/rancher/k3s/config.yaml.d/90-own.yaml";
    let server = lab
        .machine("server-1")
        .ip("10.0.0.10")
        .file(
            setting,
            "node-label+: [node-role.kubernetes.io/worker=true]",
        )
        .start();
    wait_saying(&server, "k3s", "retrying", "unknown 'kubernetes.io'");
    // This one is checked only after the kubelet has opened its port.
    server.write(setting, "kubelet-arg+: [system-reserved=memory=9Ti]");
    wait_saying(&server, "k3s", "retrying", "Node Allocatable");
    assert!(!server.console().contains("k3s done"));
    server.sh(&format!("rm {setting}"));
    server.wait_done();
}
