//! `init --join`: agents for a cluster that the one-line form made.

use cozybake_lab::{Guest, Kubeadm, Lab, merge};
use serde_json::{Value, json};

use crate::forming::one_line_machine;

/// Writes the joining cluster file, and points it at the lab's downloads.
fn init_join(lab: &Lab, flags: &str, mut sources: Value) {
    lab.sh(&format!(
        "rm -f cozybake.yaml cozybake.secrets.yaml
        cozybake init --distro debian12 --provider metal --join https://10.0.0.10:6443 --token-file token {flags}"
    ));
    let written = std::fs::read_to_string(lab.path("cozybake.yaml")).unwrap();
    let mut file: Value = serde_saphyr::from_str(&written).unwrap();
    merge(&mut sources, json!({"helm": null, "cozystack": null}));
    merge(&mut file, sources);
    lab.write("cozybake.yaml", file.to_string());
}

fn assert_joined(server: &Guest, agent: &Guest, kubectl: &str) {
    agent.wait_done();
    server.wait_until(&format!(
        "{kubectl} wait --for=condition=Ready node/agents-10-0-0-20"
    ));
    assert_eq!(
        agent.sh("ls /etc/cozybake /usr/local/bin | grep -xE 'ca|platform|helm' || true"),
        ""
    );
}

#[test]
fn an_agent_joins_the_one_line_form_of_kubeadm() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    // This form has no settings, so the machine gets the sources of a cluster file that has.
    kubeadm.cluster(&lab, "distro: debian12\nprovider: metal");
    lab.write("pointed", lab.render("server-1"));
    let sources =
        lab.sh("cozybake inspect pointed /etc/cozybake/node.env | grep -E '^(ARTIFACTS|CHART)='");
    let mut mirrors = String::new();
    for registry in ["registry.k8s.io", "_default"] {
        let path = format!("/etc/containerd/certs.d/{registry}/hosts.toml");
        let hosts = lab.sh(&format!("cozybake inspect pointed {path}"));
        mirrors += &format!("install -D /dev/stdin {path} <<'END'\n{hosts}\nEND\n");
    }
    let version = kubeadm.settings["kubeadm"]["version"].as_str().unwrap();
    let etcd = &kubeadm.settings["kubeadm"]["cluster_config"]["etcd"];
    let user_data = lab.sh("rm cozybake.yaml; cozybake render --distro debian12 --engine kubeadm");
    let server = kubeadm
        .machine(&lab, "localhost")
        .user_data(user_data + "\n")
        .before(&format!("cat >>/etc/cozybake/node.env <<'END'\n{sources}\nEND\n{mirrors}"))
        .before(&format!("sed -i 's/^kubernetesVersion:.*/kubernetesVersion: {version}\\netcd: {etcd}/' /etc/cozybake/kubeadm.yaml"))
        .ip("10.0.0.10")
        .start();
    server.wait_stage("kubeadm", "done");

    let kubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf";
    lab.write(
        "token",
        server.sh("env -u KUBECONFIG kubeadm token create --print-join-command"),
    );
    let mut sources = lab.settings();
    merge(&mut sources, kubeadm.settings.clone());
    merge(&mut sources, json!({"kubeadm": {"cluster_config": null}}));
    init_join(&lab, "--engine kubeadm", sources);
    let agent = kubeadm
        .machine(&lab, "a")
        .node("agents")
        .ip("10.0.0.20")
        .start();
    server.wait_done();
    assert_joined(&server, &agent, kubectl);
}

#[test]
fn slow_an_agent_joins_the_one_line_form_of_the_k3s_stand_in() {
    let lab = Lab::new();
    let server = one_line_machine(&lab).ip("10.0.0.10").start();
    server.wait_done();
    lab.write("token", server.sh("cat /var/lib/rancher/k3s/server/token"));
    init_join(&lab, "", lab.settings());
    let agent = lab.machine("a").node("agents").ip("10.0.0.20").start();
    assert_joined(&server, &agent, "k3s kubectl");
}
