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
                "set env deployment/flux",
                "--patch-file /etc/cozybake/platform/25",
            ],
        );
        assert_has(&node.read("/values"), &["apiServerHost: \"10.0.0.7\""]);
        assert_has(
            &node.read("/applied"),
            &["HTTP_PROXY", "https://10.0.0.7:6443"],
        );

        node.write("/web/files/own.yaml", "own");
        node.finishes("platform");
        assert!(node.calls(&["helm"]).is_empty());
        let files = "15-flux.proxy 20-package.yaml 25-telemetry.patch 90-own.manifests";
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
