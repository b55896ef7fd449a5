//! The platform stage converges whatever interrupts it, and says why while it cannot. k3s and
//! Cozystack are stand-ins.

use crate::cluster::{cluster_id, get, revisions, wait_saying};
use cozybake_lab::{Fault, Guest, Lab, Machine};

const RELEASE: &str = "cozy-system sh.helm.release.v1.cozy-installer.v1";

fn holding<'a>(machine: Machine<'a>, steps: &[&str]) -> Machine<'a> {
    steps.iter().fold(machine, |machine, step| {
        machine.file(&format!("/etc/lab/hold/{step}"), "")
    })
}

fn let_go(server: &Guest, step: &str) {
    server.sh(&format!("rm /etc/lab/hold/{step}"));
}

fn cut_power(server: &Guest) {
    server.power_cut();
    server.power_on();
}

fn survives_power_cuts(helm: u8) {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12\nhelm: {}\ncozystack: {{root_host: example.com, ingress: true}}",
        lab.helm_settings(helm)
    ));
    let server = holding(
        lab.machine("server-1").ip("10.0.0.10"),
        &["hook", "crds", "tenant", "services"],
    )
    .start();
    server.wait_until("etcdctl endpoint health");
    cut_power(&server);
    let id = cluster_id(&server);

    server.wait_until("k3s kubectl -n kube-system get job cozy-system-labeler");
    assert_eq!(revisions(&server), format!("{RELEASE} pending-install"));
    cut_power(&server);
    let_go(&server, "hook");

    server.wait_console("waiting for the operator");
    server.wait_until(
        "k3s kubectl -n cozy-system wait --for=condition=Available deployment/cozystack-operator",
    );
    // With no Package there is no CNI.
    let ready = r#"{range .status.conditions[?(@.type=="Ready")]}{.status} {.message}{end}"#;
    let node = server.wait_until(&format!(
        "k3s kubectl get node server-1 -o 'jsonpath={ready}'"
    ));
    assert!(
        node.starts_with("False ") && node.contains("cni plugin not initialized"),
        "{node}"
    );
    cut_power(&server);
    let_go(&server, "crds");

    // Every release is Ready here, and the platform is not.
    server.wait_until("k3s kubectl get crd tenants.apps.cozystack.io");
    wait_saying(&server, "platform", "waiting", r#"\"root\" not found"#);
    cut_power(&server);
    let_go(&server, "tenant");

    // The operator is slow to act on the tenant's new setting.
    wait_saying(&server, "platform", "waiting", r#"\"ingress\" not found"#);
    let_go(&server, "services");

    server.wait_done();
    assert_eq!(cluster_id(&server), id);
    assert_eq!(revisions(&server), format!("{RELEASE} deployed"));
    assert_eq!(
        get(&server, "-n tenant-root helmrelease ingress")["status"]["conditions"][0]["status"],
        "True"
    );
}

#[test]
fn power_is_cut_in_every_step() {
    survives_power_cuts(4);
}

#[test]
fn slow_power_is_cut_in_every_step_with_helm_3() {
    survives_power_cuts(3);
}

#[test]
fn slow_the_registry_stalls_and_the_hook_times_out() {
    let lab = Lab::new();
    lab.cluster("distro: debian12\ncozystack: {operator_timeout: 15}");
    lab.registry().set(Fault::HangAfter(100));
    let server = holding(lab.machine("server-1").ip("10.0.0.10"), &["hook", "crds"]).start();
    wait_saying(
        &server,
        "platform",
        "retrying",
        "timeout: sending signal TERM",
    );
    lab.registry().set(Fault::None);
    let failed = wait_saying(&server, "platform", "retrying", "failed pre-install");
    assert!(
        failed["remedy"]
            .as_str()
            .unwrap()
            .contains("a node without taints")
    );
    let_go(&server, "hook");
    wait_saying(&server, "platform", "retrying", "packages.cozystack.io");
    let_go(&server, "crds");
    server.wait_done();
    assert_eq!(revisions(&server), format!("{RELEASE} deployed"));
}

#[test]
fn slow_a_broken_registry_a_stuck_release_and_a_stopped_k3s_are_explained() {
    let lab = Lab::new();
    lab.cluster("distro: debian12\ncozystack: {ready_timeout: 5}");
    lab.registry().set(Fault::Down);
    let server = holding(lab.machine("server-1").ip("10.0.0.10"), &["kubeovn"]).start();
    let as_anyone =
        |command: &str| server.try_sh(&format!("setpriv --reuid nobody --clear-groups {command}"));

    let down = wait_saying(&server, "platform", "retrying", &lab.registry().address());
    assert_eq!(down["step"], "installing the chart");
    assert!(
        down["retry_in"].is_u64()
            && down["remedy"]
                .as_str()
                .unwrap()
                .contains("check the registry"),
        "{down}"
    );
    lab.registry().set(Fault::CutAfter(600));
    lab.registry().wait_hit();
    lab.registry().set(Fault::Slow(2000));
    // The chart gets through at that rate, but an image would take hours.
    server.wait_until("k3s kubectl -n kube-system get job cozy-system-labeler");
    lab.registry().set(Fault::None);

    // Most of what is not ready only waits for the one release that has failed.
    let cause = "kubeovn False Helm install failed for release cozy-kubeovn/kubeovn: context deadline exceeded";
    wait_saying(
        &server,
        "platform",
        "retrying",
        &format!("5 of 9 not ready: {cause}"),
    );
    let status = as_anyone("cozybake-node status");
    let states: Vec<_> = status
        .stdout
        .lines()
        .take(4)
        .map(|line| {
            line.split_whitespace()
                .take(2)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    assert_eq!(
        states,
        ["install done", "host done", "k3s done", "platform retrying"]
    );
    assert!(
        status.code == 1
            && status.stdout.contains(cause)
            && (status.stdout.contains("(next try in ")
                || status.stdout.contains("(trying again)")),
        "{status}"
    );
    assert!(as_anyone("bash -lic :").stdout.contains(cause));
    assert_eq!(
        as_anyone("bash -lc :").stdout,
        "",
        "scp and rsync need a silent shell"
    );
    server.wait_console(cause);
    server
        .sh(&format!("journalctl -u cozybake@platform | grep -F '{cause}'; test ! -e /var/lib/cozybake/platform-done"));

    let_go(&server, "kubeovn");
    server.wait_done();
    assert_eq!(
        as_anyone("cozybake-node status --brief").success(),
        "cozybake: done"
    );

    // The pause before systemd restarts a k3s that has crashed, made long enough to look at.
    server.write(
        "/run/systemd/system/k3s.service.d/pause.conf",
        "[Service]\nRestartSec=1h\n",
    );
    server.sh("systemctl daemon-reload; systemctl kill --signal KILL k3s");
    server.wait_until("systemctl show -P SubState k3s | grep auto-restart");
    let crashed = as_anyone("cozybake-node status --brief");
    assert!(
        crashed.code == 3
            && crashed
                .stdout
                .contains("k3s running: k3s.service is activating"),
        "{crashed}"
    );

    server
        .sh("rm -r /run/systemd/system/k3s.service.d; systemctl daemon-reload; systemctl stop k3s");
    assert_eq!(
        server.wait_stage("k3s", "failed")["remedy"],
        "systemctl start k3s.service"
    );
    assert_eq!(as_anyone("cozybake-node status").code, 1);
    server.write(
        "/etc/rancher/k3s/config.yaml.d/90-typo.yaml",
        "node-label: [node-role.kubernetes.io/worker=true]",
    );
    server.sh("systemctl start --no-block k3s");
    server.wait_until(r#"grep "^k3s *retrying.*unknown 'kubernetes.io' or 'k8s.io' labels" <(cozybake-node status)"#);
    server.sh("rm /etc/rancher/k3s/config.yaml.d/90-typo.yaml");
    server.wait_done();
    assert_eq!(server.try_sh("cozybake-node install-everything").code, 2);
}
