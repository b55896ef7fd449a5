//! A first server that is told to restore.

use super::{BUCKET, SERVER, backs_up, listing, name_of, on_server};
use crate::founding::{DECISION, OUR_CA, answers, runs_server};
use crate::node::{Node, assert_has};
use crate::rendered::RESTORING;

/// k3s writes its data, and then whatever `$ROOT/interruption` says happens.
const RESET: &str = r#"if [[ $* == *--cluster-reset* ]]; then
    mkdir -p $ROOT/var/lib/rancher/k3s/server/db/etcd/member/wal
    [[ ! -e $ROOT/interruption ]] || . $ROOT/interruption
    head -c-32 "${*: -2:1}" >$ROOT/restored
fi"#;

/// After three days of snapshots, each of which holds the text `day N`.
fn on_restoring_server(test: impl Fn(&Node)) {
    let nodes = format!("nodes: [{SERVER}, {{name: two, role: server, ip: 10.0.0.11}}]");
    on_server(&format!("{BUCKET}{RESTORING}{nodes}"), |node| {
        node.fake("systemd-run", RESET);
        answers(node, "10.0.0.11", OUR_CA, "two nonce 1a2b3c4d");
        for day in 1..=3 {
            node.write("/etcd", format!("day {day}"));
            backs_up(node, day);
        }
        rebuild(node);
        test(node);
    });
}

fn rebuild(node: &Node) {
    node.sh("rm -rf var/lib/cozybake var/lib/rancher run/cozybake restored");
}

#[track_caller]
fn assert_restores(node: &Node, text: &str) {
    node.finishes("k3s");
    assert_eq!(node.read("/restored"), text);
    assert!(!node.has("/var/lib/cozybake/restore.db"));
}

#[track_caller]
fn assert_refuses(node: &Node, said: &[&str]) {
    assert!(!node.run_for("k3s", 1));
    assert_has(&node.reason("k3s"), said);
    assert!(!node.has("/restored"));
    assert_eq!(node.read(DECISION), "");
}

#[test]
fn it_restores_only_where_it_would_have_founded() {
    on_restoring_server(|node| {
        node.remove("/web/10.0.0.11:2380");
        assert_refuses(node, &["waiting: no answer from two"]);

        runs_server(node, "10.0.0.11", OUR_CA);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "K3S_URL=https://10.0.0.11:6443\n");
        node.sh("rm -r web");
        answers(node, "10.0.0.11", OUR_CA, "two nonce");
        assert_refuses(node, &["waiting: this cluster has run before"]);

        rebuild(node);
        node.make_member();
        node.finishes("k3s");
        assert!(!node.has("/restored"));

        // The other server starts while the snapshot is fetched.
        rebuild(node);
        assert_has(&node.stalls("k3s"), &["waiting: fetched"]);
        node.remove("/web/10.0.0.11:2380");
        assert_refuses(node, &["no answer from two"]);
    });
}

#[test]
fn latest_is_the_newest_whole_snapshot_of_all_places() {
    on_restoring_server(|node| {
        let newest = name_of(3);
        node.write("/answer", "503 <Code>SlowDown</Code>");
        assert_refuses(node, &["retrying: ", "503"]);
        node.remove("/answer");

        node.sh(&format!(
            "printf x | dd of=volumes/{newest} bs=1 seek=45 conv=notrunc"
        ));
        assert_restores(node, "day 3");

        rebuild(node);
        node.sh(&format!(
            "head -c40 bucket/{newest} >cut; mv cut bucket/{newest}"
        ));
        assert_restores(node, "day 2");
        let notes = node.status()["notes"].to_string();
        assert_has(
            &notes,
            &[
                "in the pool is damaged",
                "in the bucket is damaged",
                &name_of(2),
            ],
        );

        rebuild(node);
        node.set("BACKUP_KEY=another");
        assert_refuses(node, &["found no whole snapshot", &newest]);
        node.sh("rm bucket/* volumes/*");
        assert_refuses(node, &["the newest are: none"]);
    });
}

#[test]
fn a_name_works_once_and_latest_only_for_the_servers_that_the_file_names() {
    on_restoring_server(|node| {
        let member = |last| format!(r#"{{"id":{last},"peerURLs":["https://10.0.0.{last}:2380"]}}"#);
        let grown = [10, 11, 12].map(member).concat();
        node.write("/etcd", &grown);
        backs_up(node, 4);
        let name = name_of(4);
        assert_refuses(
            node,
            &["does not name: 10.0.0.12 (", &format!("--restore {name}")],
        );

        rebuild(node);
        node.set(&format!("RESTORE={name}"));
        assert_restores(node, &grown);
        for place in ["volumes", "bucket"] {
            assert_eq!(listing(node, place).pop().unwrap(), format!("{name}-again"));
        }
        rebuild(node);
        assert_refuses(
            node,
            &["has been restored before", &format!("or {name}-again")],
        );

        // The pool has it, so the bucket is not needed.
        node.write("/answer", "503");
        node.set(&format!("RESTORE={name}-again"));
        assert_restores(node, &grown);
    });
}

#[test]
fn half_restored_data_is_never_started() {
    on_restoring_server(|node| {
        node.write("/interruption", "exit 1");
        assert_refuses(node, &["retrying: the restore failed"]);
        assert!(!node.has("/var/lib/rancher/k3s/server/db/etcd"));

        node.write("/interruption", "kill -KILL 0");
        assert!(!node.run_for("k3s", 1));
        assert!(node.has("/var/lib/rancher/k3s/server/db/etcd"));
        node.sh("rm -r interruption run/cozybake");
        assert_restores(node, "day 3");
    });
}
