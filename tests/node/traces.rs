//! A first server never founds over a trace of its cluster's earlier life.

use crate::founding::{DECISION, FOUNDS, OUR_CA, answers, runs_server, starts_server};
use crate::node::{Node, assert_has, on_node};
use crate::rendered::sha256;

const HAS_RUN: &str = "waiting: this cluster has run before";
const FIRST: &str = "name: one, role: server, ip: 10.0.0.10";
const SECOND: &str = "name: two, role: server, ip: 10.0.0.11";
const DISK: &str = "data_disks: [/dev/disk/by-id/a]";

fn on_server(settings: &str, name: &str, test: impl Fn(&Node)) {
    on_node(&format!("distro: ubuntu2404\n{settings}"), name, |node| {
        node.set(&format!("CA_HASH={} POOL=pool", sha256(OUR_CA)));
        node.write("/dev/disk/by-id/a", "");
        test(node);
    });
}

fn on_lone_server(test: impl Fn(&Node)) {
    let api = "api: {vip: 10.0.0.5, endpoint: 'api.example.com:443'}";
    on_server(&format!("{api}\nnodes: [{{{FIRST}}}]"), "one", test);
}

/// These addresses have called etcd's port, and sent so many bytes.
fn is_called(node: &Node, callers: &[(&str, u32)]) {
    let line =
        |(address, bytes): &_| format!("CLOSE-WAIT {bytes}  0  10.0.0.10:2380 {address}:4567\n");
    node.write("/callers", callers.iter().map(line).collect::<String>());
    node.fake("ss", "[[ $1 == -Htn ]] && cat $ROOT/callers");
}

fn listens(node: &Node) {
    assert!(!node.run_for("listen", 4));
}

#[test]
fn listening_starts_with_the_install_stage_behind_an_open_firewall_and_founding_waits_for_it() {
    on_lone_server(|node| {
        node.skip_downloads();
        node.set("KERNEL_PACKAGES=()");
        node.fake("systemd-run", "exit");
        node.finishes("install");
        let calls = node.calls(&["iptables", "systemd-run"]);
        assert_has(&calls.join("\n"), &["-I INPUT -s 10.0.0.0/24 -j ACCEPT"]);
        assert_has(calls.last().unwrap(), &["cozybake-node listen"]);

        node.write("/units/cozybake-listen", "");
        let waits = "waiting: listening on port 2380 ()";
        assert_eq!(node.stalls("k3s"), waits);
        // Until the packages are installed, it may have nothing to ask with.
        node.sh("mv path/curl .");
        listens(node);
        node.sh("mv curl path");
        assert_eq!(node.stalls("k3s"), waits);

        listens(node);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), FOUNDS);
        assert!(node.calls(&["sleep"]).is_empty());
        assert_eq!(node.calls(&["systemctl stop cozybake-listen"]).len(), 1);

        // What it heard before its engine had the port says nothing of the time since.
        node.remove("/units/cozybake-listen");
        assert_eq!(node.stalls("k3s"), waits);
    });
}

#[test]
fn a_caller_counts_only_if_it_shows_this_clusters_ca() {
    on_lone_server(|node| {
        runs_server(node, "10.0.0.98", "another CA");
        let strangers = [("10.0.0.97", 1), ("10.0.0.98", 517), ("10.0.0.99", 517)];
        is_called(node, &strangers);
        listens(node);
        assert!(!node.read("/calls").contains("10.0.0.97"));
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), FOUNDS);

        runs_server(node, "10.0.0.11", OUR_CA);
        is_called(node, &[("10.0.0.11", 517), ("10.0.0.99", 517)]);
        listens(node);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "K3S_URL=https://10.0.0.11:6443\n");
    });
}

#[test]
fn an_endpoint_or_vip_that_has_once_shown_the_ca_is_joined_or_waited_for() {
    for server in ["api.example.com:443", "10.0.0.5:6443"] {
        on_lone_server(|node| {
            starts_server(node, server, OUR_CA);
            listens(node);
            node.sh("rm -r web");
            assert_has(&node.stalls("k3s"), &[HAS_RUN, "to start afresh"]);
            assert_eq!(node.read(DECISION), "");

            starts_server(node, server, OUR_CA);
            node.write(&format!("/web/{server}/readyz"), "401");
            node.finishes("k3s");
            assert_eq!(node.read(DECISION), format!("K3S_URL=https://{server}\n"));
        });
    }
}

#[test]
fn a_server_that_has_been_up_or_has_begun_to_join_never_founds() {
    on_lone_server(|node| {
        node.write("/units/k3s.service", "");
        node.finishes("k3s-watch");
        node.make_member();
        node.write("/var/lib/rancher/k3s/server/db/etcd/tombstone", "");
        assert_has(&node.stalls("k3s"), &[HAS_RUN]);
    });
    on_server(
        &format!("nodes: [{{{FIRST}}}, {{{SECOND}}}]"),
        "one",
        |node| {
            runs_server(node, "10.0.0.11", OUR_CA);
            node.finishes("k3s");
            node.sh("rm -r web");
            answers(node, "10.0.0.11", OUR_CA, "two nonce");
            assert_has(&node.stalls("k3s"), &[HAS_RUN]);
        },
    );
}

/// LVM and ZFS, with a pool that is made by the first write and keeps what is set on it.
fn fake_pool(node: &Node) {
    let (made, shows) = ("echo id >$ROOT/pool", "cat $ROOT/pool 2>/dev/null; exit");
    node.fake("lsblk", "[[ $1 == -nrpo ]] && echo $3");
    node.fake("blkid", "[[ -e $ROOT/pool ]] && echo pool");
    node.fake("pvcreate", made);
    node.fake("vgs", shows);
    node.fake("vgchange", "[[ $1 == --addtag ]] && echo $2 >>$ROOT/pool");
    node.fake("zpool", &format!("[[ $1 == create ]] && {made}"));
    node.fake(
        "zfs",
        &format!("if [[ $1 == set ]]; then echo $2 >>$ROOT/pool; else {shows}; fi"),
    );
}

/// A new system disk, up to the engine's stage.
fn rebuild(node: &Node) {
    node.sh("rm -rf var/lib/cozybake var/lib/rancher run/cozybake");
    node.finishes("host");
}

/// The value that `status` tells the user to set.
#[track_caller]
fn asked_for(node: &Node) -> String {
    let reason = node.stalls("k3s");
    assert_eq!(node.read(DECISION), "");
    let (_, rest) = reason.split_once("start_afresh: ").expect(&reason);
    rest[.."pool-12345678".len()].into()
}

#[test]
fn a_power_cut_does_not_make_a_new_pool_look_old() {
    for (backend, first_write) in [("lvm", "pvcreate"), ("zfs", "zpool create")] {
        let settings = format!("storage: {{backend: {backend}}}\nnodes: [{{{FIRST}, {DISK}}}]");
        on_server(&settings, "one", |node| {
            fake_pool(node);
            node.fake("sync", "[[ -e $ROOT/pool ]] && kill -KILL 0");
            assert!(!node.run_for("host", 0));
            let calls = node.calls(&["sync", first_write]);
            let write = calls.iter().position(|call| call.starts_with(first_write));
            assert_eq!(calls[write.unwrap() - 1], "sync ");

            node.remove("/fakes/sync");
            node.sh("rm -f var/lib/cozybake/pool-made");
            node.finishes("host");
            node.finishes("k3s");
            assert_eq!(node.read(DECISION), FOUNDS);
        });
    }
}

#[test]
fn an_old_pool_is_founded_over_only_by_its_name_and_only_once() {
    for backend in ["lvm", "zfs"] {
        let server = format!("{FIRST}, {DISK}, start_afresh: pool-00000000");
        let settings = format!("storage: {{backend: {backend}}}\nnodes: [{{{server}}}]");
        on_server(&settings, "one", |node| {
            fake_pool(node);
            node.write("/pool", "id\n");
            rebuild(node);
            let name = asked_for(node);
            rebuild(node);
            assert_eq!(asked_for(node), name);

            node.set(&format!("START_AFRESH={name}"));
            rebuild(node);
            node.finishes("k3s");
            // The power fails before the engine has any data.
            node.sh("rm -r run/cozybake");
            node.finishes("host");
            node.finishes("k3s");
            assert_eq!(node.read(DECISION), FOUNDS);

            rebuild(node);
            assert_ne!(asked_for(node), name);
        });
    }
}

#[test]
fn an_old_pool_holds_back_a_lone_server_but_not_one_that_can_join() {
    on_server(&format!("nodes: [{{{FIRST}, {DISK}}}]"), "one", |node| {
        fake_pool(node);
        node.write("/pool", "id\n");
        // The pool is on a disk that the file does not name.
        node.remove("/fakes/blkid");
        rebuild(node);
        asked_for(node);

        runs_server(node, "10.0.0.11", OUR_CA);
        is_called(node, &[("10.0.0.11", 517)]);
        listens(node);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "K3S_URL=https://10.0.0.11:6443\n");
    });
}

#[test]
fn a_peer_tells_of_its_old_pool_under_a_name_that_changes_when_it_joins() {
    let settings = format!("nodes: [{{{FIRST}}}, {{{SECOND}, {DISK}}}]");
    on_server(&settings, "two", |node| {
        let told = || {
            rebuild(node);
            node.stalls("k3s");
            let call = node.calls(&["systemd-run"]).remove(0);
            let (_, answer) = call.split_once("/bin/echo ").unwrap();
            answer.split_whitespace().nth(3).map(String::from)
        };
        fake_pool(node);
        assert_eq!(told(), None);
        let name = told().unwrap();
        assert_eq!(told().unwrap(), name);

        runs_server(node, "10.0.0.10", OUR_CA);
        node.finishes("k3s");
        node.sh("rm -r web");
        assert_ne!(told().unwrap(), name);
    });
    on_server(&settings, "one", |node| {
        answers(node, "10.0.0.11", OUR_CA, "two nonce 00000000");
        let name = asked_for(node);
        assert_has(&node.reason("k3s"), &["two="]);
        node.set(&format!("START_AFRESH={name}"));
        answers(node, "10.0.0.11", OUR_CA, "two later 00000000");
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), FOUNDS);

        answers(node, "10.0.0.11", OUR_CA, "two later 11111111");
        assert_ne!(asked_for(node), name);
    });
}
