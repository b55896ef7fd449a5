//! Retries, and what the console is told of them.

use crate::node::{assert_has, on_node};

const CLUSTER: &str = "distro: debian12";

#[test]
fn a_failing_step_backs_off_is_reported_once_and_goes_on_when_it_can() {
    on_node(CLUSTER, "server-1", |node| {
        node.fake(
            "swapoff",
            "[[ $(<$ROOT/proc/uptime) == 191* ]] || { echo first; echo busy >&2; exit 1; }",
        );
        assert!(node.run_for("host", 200));
        assert_eq!(
            node.calls(&["sleep"]).join(","),
            "sleep 1,sleep 2,sleep 4,sleep 8,sleep 16,sleep 30,sleep 30"
        );
        assert_eq!(node.calls(&["swapon"]).len(), 1, "a failure ends the try");
        let journal = node.read("/journal");
        assert_has(
            &journal,
            &[
                "swap and BPF\nfirst\ncozybake: host retrying: swap and BPF: busy\ncozybake: host running",
            ],
        );
        assert!(journal.ends_with("cozybake: host done\n"));
        assert_eq!(node.read("/dev/console"), "cozybake: host done\n");
    });
}

#[test]
fn a_silent_failure_shows_its_exit_status() {
    on_node(CLUSTER, "server-1", |node| {
        node.fake("swapoff", "exit 9");
        assert_eq!(node.stalls("host"), "retrying: exit status 9 ()");
    });
}

#[test]
fn a_long_wait_becomes_an_error() {
    on_node(CLUSTER, "server-1", |node| {
        node.fake("sleep", "set -- 100");
        assert!(!node.run_for("k3s-watch", 300));
        assert_eq!(
            node.calls(&["sleep"]),
            ["sleep .5", "sleep .5", "sleep .5", "sleep 1"]
        );
        assert_eq!(node.reason("k3s"), "retrying: not ready yet ()");
    });
}

#[test]
fn passwords_and_tokens_are_masked_wherever_an_error_goes() {
    on_node(CLUSTER, "server-1", |node| {
        let line = format!(
            "via http://me:hunter2@proxy/ with K10{}::server:hunter2 failed",
            "ab".repeat(32)
        );
        node.fake("swapoff", &format!("echo '{line}'; echo '{line}'; exit 1"));
        assert_eq!(
            node.stalls("host"),
            "retrying: via http://***@proxy/ with *** failed ()"
        );
        for path in ["/journal", "/dev/console", "/run/cozybake/host"] {
            assert!(
                node.read(path).contains("***") && !node.read(path).contains("hunter2"),
                "{path}"
            );
        }
    });
}

#[test]
fn a_stage_starts_the_one_before_it_until_that_succeeds() {
    on_node(CLUSTER, "server-1", |node| {
        node.fake("systemctl", "[[ $1 == start ]] && exit 1");
        assert!(!node.run_for("host", 5));
        assert_eq!(
            node.calls(&["systemctl", "modprobe"]),
            ["systemctl start cozybake@install"; 2]
        );
        assert_eq!(node.reason("host"), "pending:  ()");
    });
}
