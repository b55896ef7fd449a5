//! The platform stage does each thing once in the life of the cluster.

use crate::node::{Node, assert_has, on_node};
use crate::rendered::sha256;

fn on_first_server(more: &str, test: impl Fn(&Node)) {
    on_node(&format!("distro: debian12\n{more}"), "server-1", |node| {
        node.write("/units/k3s.service", "");
        node.write(
            "/etc/rancher/k3s/config.yaml.d/50-address.yaml",
            "node-ip: 10.0.0.7\n",
        );
        node.write("/progress", "");
        node.write("/releases", "cilium True fine\r");
        node.fake("helm", "cat >$ROOT/values");
        node.fake(
            "k3s",
            "case $* in
              *'get configmap'*) cat $ROOT/progress ;;
              *'patch configmap'*) echo ${!#} >>$ROOT/progress ;;
              *'get -A'*) cat $ROOT/releases || exit ;;
              *'drbd!=none') cat $ROOT/with-drbd ;;
              *'-l cozybake/pool') cat $ROOT/with-pool ;;
              *linstorsatellite/*) ! grep -qxF -- \"$5 $6\" $ROOT/unmet || exit ;;
              *'-f -') cat >>$ROOT/applied ;;
            esac",
        );
        test(node);
    });
}

fn recorded(node: &Node) -> String {
    node.read("/progress")
        .lines()
        .map(|line| line.split('"').nth(3).unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_kind_of_file_is_applied_in_order_and_a_rebuilt_server_repeats_nothing() {
    let more = format!(
        "proxy: {{url: 'http://proxy:3128'}}\nnetwork: {{node_cidrs: [10.0.0.0/24]}}\ncozystack: {{telemetry: false}}
manifests: [{{url: 'http://files/own.yaml', sha256: '{}'}}]",
        sha256("own")
    );
    on_first_server(&more, |node| {
        node.write("/web/files/own.yaml", "forged");
        assert_has(
            &node.stalls("platform"),
            &["wrong SHA-256 for http://files/own.yaml"],
        );
        assert_has(
            &node.calls(&["k3s"]).join("\n"),
            &[
                "set env deployment/flux --from=secret/proxy --keys=HTTP_PROXY,HTTPS_PROXY",
                "--patch-file /etc/cozybake/platform/21",
            ],
        );
        assert_has(&node.read("/values"), &["apiServerHost: \"127.0.0.1\""]);
        assert_has(
            &node.read("/applied"),
            &["HTTP_PROXY", "https://10.0.0.7:6443"],
        );

        node.write("/web/files/own.yaml", "own");
        node.finishes("platform");
        assert!(node.calls(&["helm"]).is_empty());
        let files = "10-cilium-api.yaml 15-flux.proxy 20-package.yaml 21-probes.patch \
            21-telemetry.patch 22-proxy.patch 23-proxy.yaml 25-satellites.yaml 90-own.manifests";
        assert_eq!(
            recorded(node),
            format!("servers chart operator {files} releases complete")
        );

        node.remove("/var/lib/cozybake/platform-done");
        node.finishes("platform");
        assert_eq!(node.calls(&["k3s", "helm"]).len(), 1);
    });
}

#[test]
fn it_is_not_done_while_a_release_is_late_or_the_list_moves() {
    on_first_server("", |node| {
        node.write(
            "/releases",
            "a True \rb False dependency 'c' is not ready\rc False cannot\npull\r",
        );
        assert_eq!(
            node.stalls("platform"),
            "waiting: 2 of 3 not ready: c False cannot pull;  ()"
        );
        assert_has(&node.read("/values"), &["apiServerHost: \"10.0.0.7\""]);
        node.remove("/releases");
        assert_has(&node.stalls("platform"), &["waiting: 1 of 1 not ready"]);

        node.write("/releases", "a True \r");
        node.fake("sleep", r"printf 'b True \r' >>$ROOT/releases");
        assert!(!node.run_for("platform", 5));
        assert_eq!(node.reason("platform"), "waiting: more are arriving ()");
        assert_eq!(recorded(node), "servers chart operator 20-package.yaml");
    });
}

#[test]
fn a_failed_chart_is_not_recorded() {
    on_first_server("", |node| {
        node.fake("helm", "cat >/dev/null; echo one; echo two >&2; exit 1");
        assert_has(
            &node.stalls("platform"),
            &["retrying: one two (check the registry"],
        );
        assert_eq!(recorded(node), "servers");
    });
}

const WITH_A_DISK: &str =
    "nodes: [{name: server-1, role: server, ip: 10.0.0.7, data_disks: [/dev/disk/by-id/a]}]";

#[test]
fn it_is_not_done_until_every_pool_is_up() {
    on_first_server(WITH_A_DISK, |node| {
        node.write("/with-pool", "");
        assert_has(
            &node.stalls("platform"),
            &["waiting for 1 nodes with a pool"],
        );
        node.write("/with-pool", "node/server-1\nnode/agent\n");
        node.write("/with-drbd", "node/server-1\n");
        for unmet in [
            "jsonpath={.spec.storagePools[0].name}",
            "condition=Available",
            "condition=Configured",
        ] {
            node.write("/unmet", format!("--for={unmet} linstorsatellite/agent"));
            assert_has(
                &node.stalls("platform"),
                &["the pool of node/agent is not up"],
            );
        }
        node.write("/unmet", "");
        node.finishes("platform");
        assert_has(&node.read("/applied"), &["name: replicated"]);
    });
}

#[test]
fn under_secure_boot_a_node_does_without_drbd_and_the_cluster_without_its_class() {
    const LABEL: &str = "/etc/rancher/k3s/config.yaml.d/50-label.yaml";
    on_first_server(WITH_A_DISK, |node| {
        node.write("/var/lib/cozybake/pool-made", "");
        node.write("/run/cozybake/install", "done\n");
        for (lockdown, labels) in [
            ("[none] integrity confidentiality", "[]"),
            ("none [integrity] confidentiality", "[cozybake/drbd=none]"),
        ] {
            node.write("/sys/kernel/security/lockdown", lockdown);
            node.finishes("host");
            assert_eq!(node.read(LABEL), format!("node-label+: {labels}\n"));
        }

        node.write("/with-pool", "node/server-1\n");
        node.write("/with-drbd", "");
        node.write("/unmet", "");
        node.finishes("platform");
        assert!(!node.read("/applied").contains("name: replicated"));
        assert_has(
            &node.read("/run/cozybake/notes"),
            &["only local volumes", "too few nodes have DRBD"],
        );
    });
}
