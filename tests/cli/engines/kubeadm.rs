use serde_json::{Value, json};

use super::{four_nodes, on};
use crate::common::{Machine, Project, assert_has};
use cozybake::for_tests::Sha256;

const CONFIG: &str = "/etc/cozybake/kubeadm.yaml";

fn kubelet_args(machine: &Machine) -> Vec<String> {
    let args = machine.objects(CONFIG).remove(0)["nodeRegistration"]["kubeletExtraArgs"].take();
    let spell = |arg: &Value| {
        format!(
            "{}={}",
            arg["name"].as_str().unwrap(),
            arg["value"].as_str().unwrap()
        )
    };
    args.as_array().unwrap().iter().map(spell).collect()
}

/// A running cluster has these, so a later cozybake must derive the same.
#[test]
fn derived_keys_and_the_token_never_change() {
    let project = four_nodes("kubeadm", "hardening: cis");
    let (server, agent) = (project.node("server-2"), project.node("agent-1"));
    let files = [
        "/etc/cozybake/ca/etcd/ca.crt",
        "/etc/cozybake/ca/etcd/ca.key",
        "/etc/cozybake/ca/sa.key",
        "/etc/kubernetes/cozybake/encryption.yaml",
    ];
    let digests = files.map(|path| Sha256::of(server.file(path))[..16].to_owned());
    assert_eq!(
        digests,
        [
            "4865c834cc4bae36",
            "2ad769b6e431d69b",
            "fa813ebf6073b8fa",
            "0633da1ba016879f"
        ]
    );
    let discovery = agent.objects(CONFIG).remove(0)["discovery"]["bootstrapToken"].take();
    assert_eq!(discovery["token"], "oe5bth.7qy6rqidefe78e6q");
    assert_eq!(
        discovery["token"],
        server.objects(CONFIG)[0]["bootstrapTokens"][0]["token"]
    );
    // By `openssl x509 -pubkey -noout | openssl pkey -pubin -outform der | sha256sum`.
    assert_eq!(
        discovery["caCertHashes"],
        json!(["sha256:4abba139a834e59c63c78ab6476c273bea6a098bb96065576c3e90581838bc45"])
    );
    assert!(
        !agent.everything().contains("PRIVATE KEY") && !agent.everything().contains("secretbox")
    );
}

#[test]
fn inspect_shows_no_key_token_or_password() {
    let login = "registries: {auth: {m.example.com: {username: u, password: hunter2}}}";
    let project = four_nodes("kubeadm", &format!("hardening: cis\n{login}"));
    let server = project.node("server-1");
    let token = server.objects(CONFIG).remove(0)["bootstrapTokens"][0]["token"].take();
    let key = server
        .file("/etc/cozybake/ca/sa.key")
        .lines()
        .nth(1)
        .unwrap();
    for node in ["server-1", "agent-1"] {
        project.ok(&format!("render --node {node} -o user-data"));
        let shown = project.ok("inspect user-data");
        assert_has(&shown, &["criSocket", "SystemdCgroup"]);
        for secret in [token.as_str().unwrap(), key, "hunter2"] {
            assert!(!shown.contains(secret), "{node} shows {secret}");
        }
    }
}

#[test]
fn cilium_and_the_operator_use_the_shared_address() {
    let server = four_nodes("kubeadm", "").node("server-1");
    let values = server
        .objects("/etc/cozybake/installer-values.yaml")
        .remove(0);
    assert_eq!(
        values["cozystack"],
        json!({"apiServerHost": "api.example.com", "apiServerPort": "6443"})
    );
    assert!(!server.has("/etc/cozybake/platform/10-cilium-api.yaml"));
}

#[test]
fn every_server_holds_the_vip_with_a_static_pod() {
    let project = on("kubeadm", Project::four_nodes("api: {vip: 10.0.0.5}"));
    for node in ["server-1", "server-3"] {
        let server = project.node(node);
        let pod = server.objects("/etc/cozybake/pods/kube-vip.yaml").remove(0);
        assert_eq!(pod["kind"], "Pod");
        assert_eq!(
            pod["spec"]["hostAliases"],
            json!([{"ip": "127.0.0.1", "hostnames": ["kubernetes"]}])
        );
        // The kubelet refuses a static pod that names any object of the API.
        assert_eq!(pod["spec"]["serviceAccountName"], Value::Null);
        assert_eq!(
            server.objects(CONFIG)[1]["controlPlaneEndpoint"],
            "10.0.0.5:6443"
        );
        assert!(!server.has("/etc/cozybake/platform/05-vip.yaml"));
    }
    assert!(
        !project
            .node("agent-1")
            .has("/etc/cozybake/pods/kube-vip.yaml")
    );
}

#[test]
fn a_nodes_own_kubelet_settings_go_over_the_clusters() {
    let project = four_nodes(
        "kubeadm",
        "kubeadm: {max_pods: 100, kubelet_args: [v=1, --event-qps=9], kubelet_config: {cpuCFSQuota: false, podPidsLimit: 1}}
agent_groups:
  - {name: w, taints: ['a=b:NoSchedule'], kubeadm: {kubelet_args: [v=2], kubelet_config: {podPidsLimit: 2}}}",
    );
    let group = project.node("w");
    let args = kubelet_args(&group);
    for expected in [
        "node-ip=@NODE_IP@",
        "max-pods=100",
        "register-with-taints=a=b:NoSchedule",
        "event-qps=9",
        "v=2",
    ] {
        assert!(args.contains(&expected.into()), "{args:?}");
    }
    assert!(!args.contains(&"v=1".into()), "{args:?}");
    let config = group
        .objects("/etc/kubernetes/kubelet.conf.d/50-cozybake.conf")
        .remove(0);
    assert_eq!(
        (&config["cpuCFSQuota"], &config["podPidsLimit"]),
        (&json!(false), &json!(2))
    );
}

#[test]
fn mirrors_keep_their_order_and_path() {
    let mirrors = "mirrors: {docker.io: ['https://z.example.com', 'https://a.example.com/v2/hub']}";
    let hosts = |more| {
        let project = four_nodes("kubeadm", &format!("registries: {{{mirrors}{more}}}"));
        project
            .node("agent-1")
            .file("/etc/containerd/certs.d/docker.io/hosts.toml")
            .to_owned()
    };
    let text = hosts("");
    let (first, second) = text.split_once("a.example.com/v2/hub").unwrap();
    assert_has(first, &["z.example.com", "override_path = false"]);
    assert!(
        second.contains("override_path = true") && !text.contains("server"),
        "{text}"
    );
    assert_has(
        &hosts(", fallback: false"),
        &["server = \"https://a.example.com/v2/hub\""],
    );
}

#[test]
fn what_kubeadm_cannot_do_is_refused_with_the_reason() {
    assert_has(
        &on("kubeadm", Project::four_nodes("")).refused("check"),
        &["one shared address", "`api.vip`"],
    );
    for (settings, reason) in [
        ("registries: {embedded: true}", "no registry"),
        (
            "agent_groups: [{name: w, distro: flatcar}]",
            "runtime of its own",
        ),
        ("kubeadm: {version: 1.30.1}", "1.31 or later"),
        ("kubeadm: {version: v1.36.2+k3s1}", "did you mean `v1.36.2`"),
        ("kubeadm: {containerd: {version: 1.6.1}}", "no static build"),
        ("kubeadm: {kubelet_args: ['a=b c']}", "without spaces"),
        (
            "kubeadm: {kubelet_args: [max-pods=1]}",
            "sets `max-pods` itself",
        ),
        (
            "kubeadm: {kubelet_args: [config=/a]}",
            "owns the kubelet's `config`",
        ),
        (
            "kubeadm: {kubelet_config: {maxPods: 1}}",
            "kubeadm.max_pods",
        ),
        (
            "kubeadm: {cluster_config: {apiserver: {}}}",
            "did you mean `apiServer`",
        ),
        (
            "kubeadm: {cluster_config: {networking: {dnsDomain: a}}}",
            "itself",
        ),
        (
            "kubeadm: {cluster_config: {etcd: {external: {endpoints: [a]}}}}",
            "rely on",
        ),
        (
            "kubeadm: {cluster_config: {apiServer: {extraArgs: {v: '2'}}}}",
            "takes a list",
        ),
        (
            "hardening: cis\nkubeadm: {cluster_config: {scheduler: {extraArgs: [{name: profiling, value: 'true'}]}}}",
            "itself",
        ),
        (
            "kubeadm: {cluster_config: {apiServer: {extraArgs: [{name: enable-admission-plugins, value: A}]}}}",
            "NodeRestriction",
        ),
    ] {
        assert_has(&four_nodes("kubeadm", settings).refused("check"), &[reason]);
    }
}

#[test]
fn every_default_download_is_pinned() {
    let agent = four_nodes("kubeadm", "").node("agent-1");
    for name in ["kubeadm", "kubelet", "kubectl", "containerd", "runc"] {
        let digests = agent.artifact(name, "sha256");
        assert!(
            digests.len() == 2 && digests.iter().all(|digest| digest.len() == 64),
            "{name}"
        );
    }
    assert_eq!(
        agent.artifact("kubelet", "url")[1],
        "https://dl.k8s.io/release/v1.36.4/bin/linux/arm64/kubelet"
    );
}

#[test]
fn a_kubespray_inventory_is_imported_with_its_versions() {
    let project = Project::empty();
    let hosts: String = (1..=3)
        .map(|n| format!("node{n} ip=10.0.0.1{n}\n"))
        .collect();
    project.write(
        "hosts.ini",
        format!("[kube_control_plane]\n{hosts}[kube_node]\nnode4 ip=10.0.0.20\n"),
    );
    project.write(
        "group_vars/k8s_cluster/main.yml",
        "kube_version: 1.35.2\ncontainerd_version: 2.2.1\nkubelet_max_pods: 150\nkube_encrypt_secret_data: true",
    );
    let import = "import hosts.ini --distro ubuntu2404 --provider metal --engine kubeadm";
    assert_has(&project.refused(import), &["--api-endpoint"]);
    let said = project.messages(&format!("{import} --api-endpoint api.example.com"));
    assert_has(
        &said,
        &["kube_encrypt_secret_data\n    `hardening: cis` encrypts secrets"],
    );
    let agent = project.node("node4");
    assert_has(&agent.artifact("kubelet", "url")[0], &["/v1.35.2/"]);
    assert_has(
        &agent.artifact("containerd", "url")[0],
        &["containerd-static-2.2.1-"],
    );
    assert!(kubelet_args(&agent).contains(&"max-pods=150".into()));
}
