//! Taking snapshots, keeping them in the pool and the bucket, and what they mean for founding.

mod restore;

use crate::founding::{DECISION, FOUNDS, OUR_CA};
use crate::node::{Node, assert_has, on_node};
use crate::rendered::sha256;

const SERVER: &str = "{name: one, role: server, ip: 10.0.0.10, data_disks: [/dev/disk/by-id/a]}";
const BUCKET: &str = "backup: {s3: {endpoint: s3.example.com, bucket: etcd}, keep: 3}";

/// The first server, with an empty pool, an empty bucket, and an etcd whose data is `/etcd`.
fn on_server(settings: &str, test: impl Fn(&Node)) {
    on_node(&format!("distro: ubuntu2404\n{settings}"), "one", |node| {
        node.set(&format!("CA_HASH={} POOL=pool", sha256(OUR_CA)));
        node.sh("mkdir volumes bucket dev/zvol; ln -s ../volumes dev/pool; ln -s ../../volumes dev/zvol/pool");
        node.write("/free", "1000000000");
        for command in ["lvs", "lvcreate", "lvremove", "lvrename", "zfs"] {
            node.fake(command, include_str!("pool.sh"));
        }
        node.fake("curl", include_str!("bucket.sh"));
        node.fake(
            "k3s",
            "[[ $1 != etcd-snapshot ]] || { cat $ROOT/etcd; openssl sha256 -binary $ROOT/etcd; } >$4/on-demand",
        );
        node.write("/units/k3s.service", "");
        node.write("/etcd", "data");
        // The real `date`, on a day that the test chooses.
        node.sh(r#"real=$(readlink path/date); rm path/date
            printf '#!/bin/bash\nexec %s -d "$(<$ROOT/day)" "$@"\n' "$real" >path/date; chmod +x path/date"#);
        set_day(node, 1);
        test(node);
    });
}

fn set_day(node: &Node, day: u8) {
    node.write("/day", format!("2027-01-{day:02} 06:00Z"));
}

fn name_of(day: u8) -> String {
    format!("etcd-202701{day:02}T0600Z")
}

#[track_caller]
fn backs_up(node: &Node, day: u8) {
    set_day(node, day);
    node.finishes("backup");
}

#[track_caller]
fn assert_holds(node: &Node, place: &str, days: &[u8]) {
    assert_eq!(
        listing(node, place),
        days.iter().map(|day| name_of(*day)).collect::<Vec<_>>()
    );
}

fn listing(node: &Node, place: &str) -> Vec<String> {
    node.sh(&format!("ls {place} >listing"));
    node.read("/listing").lines().map(String::from).collect()
}

#[test]
fn the_pool_keeps_four_encrypted_snapshots_whatever_fails() {
    for backend in ["lvm", "zfs"] {
        let settings = format!("storage: {{backend: {backend}}}\nnodes: [{SERVER}]");
        on_server(&settings, |node| {
            // The fifth is taken twice in its minute, and the clock of the last is behind.
            [2, 3, 4, 5, 5, 6]
                .into_iter()
                .for_each(|day| backs_up(node, day));
            assert_holds(node, "volumes", &[3, 4, 5, 6]);
            backs_up(node, 1);
            assert_holds(node, "volumes", &[1, 4, 5, 6]);
            node.sh(&format!(
                "[[ $(head -c8 volumes/{}) == Salted__ ]]",
                name_of(1)
            ));
            assert!(!node.read("/calls").contains("pvc-"));

            // A write that fails gets no name, and costs no older snapshot.
            set_day(node, 7);
            node.sh("mv path/dd .");
            assert_has(&node.stalls("backup"), &["retrying: ", "dd"]);
            node.sh("mv dd path");
            assert_eq!(listing(node, "volumes").len(), 5);

            node.write("/free", "1000");
            assert_has(&node.stalls("backup"), &["retrying: the pool pool is full"]);
            assert_holds(node, "volumes", &[1, 4, 5, 6]);
            node.sh("mv volumes gone");
            assert_has(&node.stalls("backup"), &["does not open"]);
        });
    }
}

#[test]
fn neither_place_keeps_a_snapshot_from_the_other() {
    on_server(&format!("{BUCKET}\nnodes: [{SERVER}]"), |node| {
        node.write("/bucket/etcd-notes.txt", "");
        (1..=4).for_each(|day| backs_up(node, day));
        node.remove("/bucket/etcd-notes.txt");
        assert_holds(node, "bucket", &[2, 3, 4]);
        assert!(!node.read("/calls").contains("-key"));

        set_day(node, 5);
        node.write("/answer", "403 <Error><Code>AccessDenied</Code></Error>");
        let refused = "retrying: https://s3.example.com/etcd answers 403 AccessDenied";
        assert_has(&node.stalls("backup"), &[refused]);
        assert_holds(node, "bucket", &[2, 3, 4]);
        assert_holds(node, "volumes", &[2, 3, 4, 5]);

        set_day(node, 6);
        node.remove("/answer");
        node.write("/free", "0");
        assert_has(&node.stalls("backup"), &["is full"]);
        assert_holds(node, "bucket", &[3, 4, 6]);

        // A member without a quorum stores nothing.
        set_day(node, 7);
        node.fake(
            "k3s",
            "[[ $1 != kubectl ]] || { echo 'etcd failed'; exit 1; }",
        );
        assert_has(&node.stalls("backup"), &["retrying: etcd failed"]);
        assert_holds(node, "bucket", &[3, 4, 6]);
    });
}

#[test]
fn a_snapshot_is_a_trace_and_so_may_be_what_a_silent_bucket_holds() {
    let lone = "nodes: [{name: one, role: server, ip: 10.0.0.10}]";
    on_server(&format!("{BUCKET}\n{lone}"), |node| {
        for (answer, said) in [
            ("404 <Code>NoSuchBucket</Code>", "404 NoSuchBucket"),
            ("301 <Code>PermanentRedirect</Code>", "301"),
            ("200 <html>Welcome</html>", "does not answer as S3 does"),
        ] {
            node.write("/answer", answer);
            assert_has(&node.stalls("k3s"), &["retrying: ", said]);
        }
        node.sh("rm answer; rmdir bucket");
        assert_has(&node.stalls("k3s"), &["retrying: no answer from"]);
        assert_eq!(node.read(DECISION), "");
        node.sh("mkdir bucket");
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), FOUNDS);

        let asks_after = |day| {
            backs_up(node, day);
            node.sh("rm -r run/cozybake");
            assert!(!node.run_for("k3s", 3));
            assert_eq!(node.calls(&["curl -sS"]).len(), 1);
            let reason = node.reason("k3s");
            assert_has(&reason, &["has run before", &name_of(day), "--restore"]);
            assert_eq!(node.read(DECISION), "");
            reason.split_once("start_afresh: ").unwrap().1[..13].to_owned()
        };
        node.set(&format!("START_AFRESH={}", asks_after(1)));
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), FOUNDS);
        // The new cluster's first snapshot spends the setting.
        asks_after(2);
    });
}
