//! The real kubeadm, etcd, kubelet and containerd, from unchanged files. Cozystack is a stand-in.

mod interrupted;
mod joining;

use std::fs;

use cozybake_lab::{Background, Guest, Kubeadm, LAB_IP, Lab, lab_file};
use serde_json::{Value, json};

use crate::cluster::THREE_SERVERS;
use crate::pods::{self, Pod};

pub const SERVERS: [(&str, &str); 3] = [
    ("s1", "10.0.0.10"),
    ("s2", "10.0.0.11"),
    ("s3", "10.0.0.12"),
];
const AGENT: &str = "  - {name: a1, role: agent, ip: 10.0.0.20}";

/// HAProxy in front of these servers, at the address that this returns.
pub fn load_balancer(lab: &Lab, servers: &[(&str, &str)]) -> (Background, String) {
    let mut settings = format!(
        "defaults\n timeout connect 2s\n timeout client 1h\n timeout server 1h\n retries 3\n option redispatch
listen api\n bind {LAB_IP}:6443\n option httpchk GET /readyz\n"
    );
    for (name, ip) in servers {
        settings += &format!(
            " server {name} {ip}:6443 check check-ssl verify none on-marked-down shutdown-sessions\n"
        );
    }
    lab.write("haproxy.cfg", settings);
    (
        lab.spawn("haproxy", "exec haproxy -db -n 500 -f haproxy.cfg"),
        format!("{LAB_IP}:6443"),
    )
}

/// Three servers and an agent behind HAProxy, with a pod for every node and a kubeconfig.
fn four_nodes(lab: &Lab, kubeadm: &Kubeadm, agent: &str, more: &str) -> Background {
    let (balancer, endpoint) = load_balancer(lab, &SERVERS);
    lab.write("web.yaml", pods::web_on_every_node());
    let nodes = format!("nodes:{THREE_SERVERS}\n{agent}");
    let file = format!(
        "distro: debian12\nprovider: metal\napi: {{endpoint: '{endpoint}'}}\nmanifests: [web.yaml]"
    );
    kubeadm.cluster(lab, &format!("{file}\n{nodes}\n{more}"));
    lab.sh("cozybake kubeconfig -o kubeconfig");
    balancer
}

#[track_caller]
fn get(lab: &Lab, what: &str) -> Value {
    serde_json::from_str(
        &lab.wait_until(&format!("kubectl --request-timeout=20s get {what} -o json")),
    )
    .unwrap()
}

fn cluster_id(lab: &Lab, server: &str) -> Value {
    get(
        lab,
        &format!("--server https://{server}:6443 namespace kube-system"),
    )["metadata"]["uid"]
        .take()
}

/// Each of etcd's members as `NAME IS_LEARNER`.
fn members(server: &Guest) -> String {
    server.wait_until(
        "cd /etc/kubernetes/pki/etcd
        ETCDCTL_API=3 etcdctl --cacert ca.crt --cert peer.crt --key peer.key --endpoints https://127.0.0.1:2379 \
            member list | awk -F', ' '{print $3, $6}' | sort | xargs",
    )
}

#[track_caller]
fn assert_one_cluster_runs_pods(lab: &Lab, guests: &[Guest; 4]) {
    guests.iter().for_each(Guest::wait_done);
    assert_eq!(members(&guests[0]), "s1 false s2 false s3 false");
    let ids = SERVERS.map(|(_, ip)| cluster_id(lab, ip));
    assert!(ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    let pods = guests
        .each_ref()
        .map(|guest| Pod::wait_on(lab, guest.name()));
    for (index, pod) in pods.iter().enumerate() {
        pod.wait_answer_from(&pods[(index + 1) % pods.len()]);
    }
}

/// Asks for a node's kubelet certificate with what an agent's file holds, and returns the verdict.
fn verdict_on_request_for(lab: &Lab, agent: &Guest, node: &str) -> String {
    let request = lab.sh(&format!(
        "openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null \
            -subj /O=system:nodes/CN=system:node:{node} | base64 -w0"
    ));
    let spec = json!({
        "request": request,
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    });
    let object = json!({
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"name": format!("for-{node}")},
        "spec": spec,
    });
    agent.write("/root/request.json", object.to_string());
    agent.wait_until("kubectl --kubeconfig /root/token.conf create -f /root/request.json");
    lab.wait_until(&format!(
        "kubectl get csr for-{node} -o 'jsonpath={{.status.conditions[0].type}}' | grep ."
    ))
}

fn assert_agent_can_become_no_server(lab: &Lab, agent: &Guest) {
    agent.sh(&format!(
        r#"umask 077; token=$(grep -oP 'token: \K\S+' /etc/cozybake/kubeadm.yaml)
        cat >/root/token.conf <<END
current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "https://{LAB_IP}:6443", certificate-authority: /etc/kubernetes/pki/ca.crt}}}}]
users: [{{name: u, user: {{token: $token}}}}]
END
        journalctl --all >/root/journal; ! grep -qFf <(echo "$token") /root/journal"#
    ));
    assert_eq!(verdict_on_request_for(lab, agent, "s2"), "Denied");
    assert_eq!(verdict_on_request_for(lab, agent, "a2"), "Approved");
    assert_eq!(
        agent
            .sh("grep -rl 'PRIVATE KEY-----' /etc/cozybake /etc/kubernetes /var/lib/cloud || true"),
        ""
    );
    for (identity, call) in [
        ("/root/token.conf", "-n kube-system get secrets"),
        (
            "/root/token.conf",
            "patch csr for-s2 --subresource approval --type merge -p {}",
        ),
        (
            "/etc/kubernetes/kubelet.conf",
            "label node a1 node-role.kubernetes.io/control-plane=true",
        ),
    ] {
        agent.wait_until(&format!(
            "(! kubectl --kubeconfig {identity} {call}) 2>&1 | grep -i forbidden"
        ));
    }
}

fn assert_cozystack_has_what_it_needs(lab: &Lab, server: &Guest) {
    let selected =
        "kubectl get nodes -l node-role.kubernetes.io/control-plane=true -o name | xargs";
    assert_eq!(lab.wait_until(selected), "node/s1 node/s2 node/s3");
    assert_eq!(
        lab.wait_until("kubectl get -n kube-system daemonsets -o name"),
        ""
    );
    let node = get(lab, "node s1");
    assert_eq!(node["spec"]["taints"], Value::Null);
    assert_eq!(node["status"]["capacity"]["pods"], "220");
    assert!(
        node["spec"]["podCIDR"]
            .as_str()
            .unwrap()
            .starts_with("10.42.")
    );
    assert_eq!(
        get(lab, "service kubernetes")["spec"]["clusterIP"],
        "10.43.0.1"
    );
    Pod::wait_on(lab, "a1").wait_until("grep -q 'svc.cozy.local' /etc/resolv.conf");
    server.sh("containerd config dump | grep 'device_ownership_from_security_context = true'");
}

fn assert_hardened(lab: &Lab, server: &Guest) {
    lab.wait_until("kubectl create secret generic marked --from-literal=a=in-the-clear");
    let stored = server.sh("cd /etc/kubernetes/pki/etcd
        ETCDCTL_API=3 etcdctl --cacert ca.crt --cert peer.crt --key peer.key --endpoints https://127.0.0.1:2379 \
            get /registry/secrets/default/marked | tr -cd '[:print:]'");
    assert!(
        stored.contains("k8s:enc:secretbox") && !stored.contains("in-the-clear"),
        "{stored}"
    );
    lab.wait_until("(! kubectl run p --dry-run=server --image=x --privileged) 2>&1 | grep 'violates PodSecurity'");
    server.sh("test -s /var/log/kubernetes/audit/audit.log");
    // kubeadm's own report has each certificate's time left, such as `9y`.
    let left = server.sh("kubeadm certs check-expiration | grep -oP 'UTC +\\K\\S+' | sort -u");
    assert!(
        left.lines().all(|time| time.ends_with('y')) && left.contains("9y"),
        "{left}"
    );
}

#[test]
fn slow_four_nodes_start_together_and_outlast_the_first_server() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    let agent = AGENT.replace(
        '}',
        ", labels: {tier: batch}, taints: ['batch=yes:NoSchedule'], tuning: {shutdown_grace: 30}}",
    );
    let _balancer = four_nodes(&lab, &kubeadm, &agent, "hardening: cis");
    let all = [SERVERS[0], SERVERS[1], SERVERS[2], ("a1", "10.0.0.20")];
    let guests = all.map(|(name, ip)| kubeadm.machine(&lab, name).ip(ip).start());
    let [s1, s2, _, a1] = &guests;
    assert_one_cluster_runs_pods(&lab, &guests);
    lab.sh("cozybake wait --timeout 5m");
    assert_cozystack_has_what_it_needs(&lab, s1);
    assert_hardened(&lab, s2);
    let agent = get(&lab, "node a1");
    assert_eq!(agent["metadata"]["labels"]["tier"], "batch");
    assert_eq!(agent["spec"]["taints"][0]["key"], "batch");
    lab.wait_until("kubectl get --raw /api/v1/nodes/a1/proxy/configz | jq -e '.kubeletconfig.shutdownGracePeriod == \"30s\"'");
    assert_agent_can_become_no_server(&lab, a1);
    let id = cluster_id(&lab, "10.0.0.10");

    s1.power_cut();
    lab.wait_until("kubectl --request-timeout=10s create configmap while-s1-was-off");
    s1.rebuild();
    s1.wait_done();
    assert_eq!(members(s1), "s1 false s2 false s3 false");
    get(
        &lab,
        "--server https://10.0.0.10:6443 configmap while-s1-was-off",
    );

    guests.iter().for_each(Guest::power_cut);
    guests.iter().for_each(Guest::power_on);
    guests.iter().for_each(Guest::wait_done);
    // Pods that were there before the reboot may still be listed with their old addresses.
    lab.wait_until("kubectl delete pods -l app=web --grace-period=1");
    assert_one_cluster_runs_pods(&lab, &guests);
    assert_eq!(cluster_id(&lab, "10.0.0.10"), id);
}

#[test]
fn kubeadm_accepts_the_files_of_a_usual_and_a_full_cluster() {
    let lab = Lab::new();
    let key = fs::read_to_string(lab_file("../fixtures/ed25519.pub")).unwrap();
    let usual = format!(
        "engine: kubeadm\nk3s: null\ndistro: rocky10\nprovider: metal\nssh_authorized_keys: [{key}]
api: {{vip: 10.0.0.5}}\nnodes:{THREE_SERVERS}\n{AGENT}\nagent_groups: [{{name: workers, labels: {{a: b}}}}]\n",
        key = key.trim()
    );
    let full = "hardening: cis
tuning: {static_cpu_manager: true, reserved_cpus: '0-1', shutdown_grace: 60}
proxy: {url: 'http://proxy.example.com:3128'}
registries: {mirrors: {docker.io: ['https://m.example.com']}, auth: {m.example.com: {username: u, password: 'p\"w'}}}
kubeadm:
  version: v1.34.3
  kubelet_args: [v=2]
  cluster_config: {imageRepository: m.example.com/k8s, apiServer: {extraArgs: [{name: v, value: '2'}], certSANs: [a.example.com]}}";
    for file in [
        format!("{usual}kubeadm: {{version: v1.34.3}}"),
        usual.clone() + full,
    ] {
        lab.cluster(&file);
        for node in ["s1", "s2", "a1", "workers"] {
            lab.write("user-data", lab.render(node));
            lab.sh(r#"cloud_file() { python3 -c 'import sys, yaml
print(next(file["content"] for file in yaml.safe_load(open("user-data"))["write_files"] if file["path"] == sys.argv[1]))' "$1"; }
                cloud_file /etc/cozybake/kubeadm.yaml | sed 's/@NODE_IP@/10.0.0.30/; s/@NODE_NAME@/w/' >config
                kubeadm config validate --config config
                cloud_file /etc/containerd/config.toml | python3 -c 'import sys, tomllib; tomllib.loads(sys.stdin.read())'"#);
        }
    }
    lab.sh("sed -i s/nodeRegistration/nodeRegistrations/ config; ! kubeadm config validate --config config");
}
