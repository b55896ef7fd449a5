//! Who founds the cluster, who joins it, and who waits.

use crate::node::{Node, assert_has, on_node};
use crate::rendered::{FOUR_NODES, sha256};

pub const DECISION: &str = "/run/cozybake/k3s.env";
pub const FOUNDS: &str = "K3S_CLUSTER_INIT=true\n";
pub const OUR_CA: &str = "our CA";

fn in_cluster(name: &str, test: impl Fn(&Node)) {
    on_node(
        &format!("distro: debian12\nagent_groups: [{{name: workers}}]{FOUR_NODES}"),
        name,
        |node| {
            node.set(&format!("CA_HASH={}", sha256(OUR_CA)));
            test(node);
        },
    );
}

/// A server that has started, and has not joined or has no quorum.
pub fn starts_server(node: &Node, address_and_port: &str, ca: &str) {
    node.write(&format!("/web/{address_and_port}/cacerts"), ca);
    node.write(&format!("/web/{address_and_port}/readyz"), "starting503");
}

pub fn runs_server(node: &Node, address: &str, ca: &str) {
    starts_server(node, &format!("{address}:6443"), ca);
    node.write(&format!("/web/{address}:6443/readyz"), "Unauthorized401");
}

pub fn answers(node: &Node, address: &str, ca: &str, name_and_nonce: &str) {
    node.write(
        &format!("/web/{address}:2380"),
        format!("{} {name_and_nonce}\n", sha256(ca)),
    );
}

fn others_are_fresh(node: &Node) {
    answers(node, "10.0.0.11", OUR_CA, "server-2 nonce");
    answers(node, "10.0.0.12", OUR_CA, "server-3 nonce");
}

#[test]
fn the_first_server_founds_after_two_passes_in_which_all_others_are_fresh() {
    in_cluster("server-1", |node| {
        others_are_fresh(node);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), FOUNDS);
        assert_eq!(node.read("/calls").matches(":2380").count(), 4);
        assert!(node.has("/var/lib/rancher/k3s/server/tls/server-ca.key"));
        for folder in ["server", "server/tls"] {
            node.sh(&format!(
                "[[ $(ls -ld var/lib/rancher/k3s/{folder}) == drwx------* ]]"
            ));
        }
    });
}

#[test]
fn silence_or_a_strangers_answer_never_lets_it_found() {
    in_cluster("server-1", |node| {
        let waits = "waiting: no answer from server-3=10.0.0.12 (start every server, with ports 2380 and 6443 open)";
        answers(node, "10.0.0.11", OUR_CA, "server-2 nonce");
        node.fake("sleep", "set -- 100000");
        assert!(!node.run_for("k3s", 300_000));
        assert_eq!(node.reason("k3s"), waits);

        runs_server(node, "10.0.0.12", "another CA");
        for (ca, answer) in [
            ("another CA", "server-3 nonce"),
            (OUR_CA, "server-2 nonce"),
            (OUR_CA, "server-3 "),
        ] {
            answers(node, "10.0.0.12", ca, answer);
            assert_eq!(node.stalls("k3s"), waits);
        }
        assert_eq!(node.read(DECISION), "");
        assert!(!node.has("/var/lib/rancher"));
    });
}

#[test]
fn a_server_that_changes_between_the_passes_holds_it_back() {
    in_cluster("server-1", |node| {
        for (change, reason) in [
            ("sed -i s/nonce/other/", "a server has restarted"),
            ("rm", "no answer from server-2"),
        ] {
            others_are_fresh(node);
            node.fake(
                "curl",
                &format!("[[ $* == *10.0.0.12:2380* ]] && {change} $ROOT/web/10.0.0.11:2380"),
            );
            assert_has(&node.stalls("k3s"), &[reason]);
            assert_eq!(node.read(DECISION), "");
        }
    });
}

#[test]
fn a_running_server_is_joined_even_if_all_claim_to_be_fresh() {
    in_cluster("server-1", |node| {
        others_are_fresh(node);
        runs_server(node, "10.0.0.12", OUR_CA);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "K3S_URL=https://10.0.0.12:6443\n");
        assert!(node.has("/var/lib/cozybake/joining") && !node.has("/var/lib/rancher"));
    });
}

#[test]
fn only_a_log_without_entries_is_discarded_and_only_before_the_cluster_has_run() {
    let log =
        "/var/lib/rancher/k3s/server/db/etcd/member/wal/0000000000000000-0000000000000000.wal";
    for (written, has_run, decision) in [(80, false, FOUNDS), (200, false, ""), (80, true, "")] {
        in_cluster("server-1", |node| {
            others_are_fresh(node);
            node.write(log, [vec![1; written], vec![0; 4096]].concat());
            if has_run {
                node.write("/var/lib/cozybake/seen", "");
            }
            node.finishes("k3s");
            assert_eq!(node.read(DECISION), decision);
            assert_eq!(node.has(log), decision != FOUNDS);
        });
    }
}

#[test]
fn the_decision_is_made_again_before_each_start() {
    in_cluster("server-1", |node| {
        node.write(DECISION, FOUNDS);
        node.make_member();
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "");

        node.write("/var/lib/rancher/k3s/server/db/etcd/tombstone", "");
        assert_has(&node.stalls("k3s"), &["no answer from"]);
    });
}

#[test]
fn a_server_does_nothing_without_its_declared_address() {
    in_cluster("server-2", |node| {
        node.fake("ip", "exit");
        assert_eq!(
            node.stalls("k3s"),
            "waiting: this machine does not have 10.0.0.11 (check its network, or its ip)"
        );
        assert!(node.calls(&["systemd-run", "curl"]).is_empty());
    });
}

#[test]
fn another_server_is_fresh_until_it_has_found_one_to_join() {
    in_cluster("server-2", |node| {
        others_are_fresh(node);
        assert_has(
            &node.stalls("k3s"),
            &["no server of this cluster runs yet: server-1=10.0.0.10 server-3="],
        );
        let announced = format!(
            "-l 10.0.0.11:2380 /bin/echo {} server-2 11111111-2222",
            sha256(OUR_CA)
        );
        assert_has(
            &node.calls(&["systemd-run"])[0],
            &["--unit cozybake-fresh", &announced],
        );

        runs_server(node, "10.0.0.10", OUR_CA);
        node.write("/units/cozybake-fresh", "");
        assert_eq!(
            node.stalls("k3s"),
            "retrying: cannot stop cozybake-fresh ()"
        );
        node.remove("/units/cozybake-fresh");
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "K3S_URL=https://10.0.0.10:6443\n");
    });
}

#[test]
fn a_server_that_has_never_been_up_looks_for_another_but_does_not_wait() {
    in_cluster("server-2", |node| {
        node.make_member();
        node.write("/var/lib/cozybake/joining", "");
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "");
        // The other one may have no quorum without this one.
        starts_server(node, "10.0.0.12:6443", OUR_CA);
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "K3S_URL=https://10.0.0.12:6443\n");
        assert_eq!(
            node.calls(&["systemd-run"]).len(),
            1,
            "only the watch, as it is not fresh"
        );

        node.write("/units/k3s.service", "");
        node.finishes("k3s-watch");
        node.finishes("k3s");
        assert_eq!(node.read(DECISION), "");
    });
}

#[test]
fn a_lone_server_finds_its_address_gives_the_clock_a_minute_and_founds() {
    on_node("distro: rocky10", "server-1", |node| {
        assert_eq!(
            node.stalls("k3s"),
            "waiting: no address in the network of a default route (check its network, or set network.node_cidrs)"
        );
        node.fake(
            "ip",
            "[[ $2 == route ]] && echo '192.0.2.1 via 10.0.0.1 dev eth0 src 10.0.0.7 uid 0'",
        );
        node.fake(
            "timedatectl",
            r"printf 'CanNTP=yes\nNTP=yes\nNTPSynchronized=no\n'; exit",
        );
        node.fake("sleep", "set -- 20");
        assert!(node.run_for("k3s", 100));
        assert_eq!(node.calls(&["sleep"]).len(), 3);
        assert_eq!(
            node.status()["notes"][0],
            "the clock is not synchronised; set host.ntp_servers"
        );
        assert_eq!(node.read(DECISION), FOUNDS);
        let address = node.read("/etc/rancher/k3s/config.yaml.d/50-address.yaml");
        assert_eq!(address, "node-ip: 10.0.0.7\nadvertise-address: 10.0.0.7\n");
    });
}

#[test]
fn an_agent_of_a_group_names_itself_and_keeps_its_server() {
    in_cluster("workers", |node| {
        node.fake("ip", "echo '2: eth0 inet 10.0.0.77/24'; exit");
        assert_has(&node.stalls("k3s"), &["no server of this cluster runs yet"]);
        runs_server(node, "10.0.0.11", OUR_CA);
        node.finishes("k3s");
        let drop_in = |name| node.read(&format!("/etc/rancher/k3s/config.yaml.d/{name}"));
        assert_eq!(
            drop_in("50-address.yaml"),
            "node-ip: 10.0.0.77\nnode-name: workers-10-0-0-77\n"
        );
        assert_eq!(
            drop_in("60-server.yaml"),
            "server: https://10.0.0.11:6443\n"
        );

        node.fake(
            "journalctl",
            "echo 'level=info msg=server is not ready: Node password rejected'",
        );
        assert_has(
            &node.stalls("k3s-watch"),
            &[
                "retrying: server is",
                "secret workers-10-0-0-77.node-password.k3s",
            ],
        );
        assert!(node.calls(&["systemctl restart"]).is_empty());
        assert!(!node.run_for("k3s-watch", 31));
        assert_eq!(
            node.calls(&["systemctl restart"]),
            ["systemctl restart --no-block k3s-agent.service"]
        );
    });
}

#[test]
fn the_engines_complaint_comes_with_its_remedy() {
    in_cluster("server-2", |node| {
        for (logged, reason) in [
            ("level=info msg=CA certs", "waiting: not ready yet ()"),
            (
                "level=fatal msg=failed to get CA certs",
                "waiting: failed to get CA certs ()",
            ),
            (
                "level=fatal msg=not authorized",
                "retrying: not authorized (render every node from the same",
            ),
            (
                "level=fatal msg=duplicate node name",
                "--overwrite node server-2 etcd.k3s.cattle.io/remove=true)",
            ),
            (
                "level=fatal msg=cred/passwd newer than datastore",
                "retrying: cred/passwd newer than datastore (remove the files that it names)",
            ),
            (
                "level=error msg=Shutdown request",
                "retrying: Shutdown request (see journalctl -u k3s.service)",
            ),
        ] {
            node.fake("journalctl", &format!("echo '{logged}'"));
            assert_has(&node.stalls("k3s-watch"), &[reason]);
        }
    });
}

#[test]
fn nobody_joins_through_a_server_that_has_not_joined_itself() {
    for name in ["server-1", "server-2", "agent-1"] {
        in_cluster(name, |node| {
            starts_server(node, "10.0.0.12:6443", OUR_CA);
            assert_has(&node.stalls("k3s"), &["waiting: no "]);
            assert_eq!(node.read(DECISION), "");
            runs_server(node, "10.0.0.12", OUR_CA);
            node.finishes("k3s");
        });
    }
}

#[test]
fn a_server_chooses_again_only_while_the_one_that_it_chose_keeps_it_waiting() {
    in_cluster("server-2", |node| {
        let logs = "echo 'level=info msg=Waiting to retrieve etcd cluster member list'";
        let restarts_within = |seconds| {
            assert!(!node.run_for("k3s-watch", seconds));
            !node.calls(&["systemctl restart"]).is_empty()
        };
        node.fake("sleep", "set -- 15");
        node.fake("journalctl", logs);
        assert!(!restarts_within(15));
        assert!(restarts_within(30));
        assert_has(&node.reason("k3s"), &["waiting: Waiting to retrieve"]);

        // An earlier start said so. This one may be importing images.
        node.fake("journalctl", &format!("[[ $* == *-S* ]] || {logs}"));
        assert!(!restarts_within(30));
    });
}

#[test]
fn the_stage_is_not_done_while_the_kubelet_ends_the_engine() {
    in_cluster("server-2", |node| {
        node.write("/units/k3s.service", "");
        node.fake("ss", "exit");
        assert_eq!(node.stalls("k3s-watch"), "waiting: not ready yet ()");

        // It opens its port before it has checked all of its settings.
        node.remove("/fakes/ss");
        node.fake("sleep", "rm -f $ROOT/units/k3s.service");
        node.fake("journalctl", "echo 'level=fatal msg=kubelet exited'");
        assert!(!node.run_for("k3s-watch", 3));
        assert_has(&node.reason("k3s"), &["retrying: kubelet exited"]);
    });
}
