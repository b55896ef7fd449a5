//! Fresh machines become one cluster with the right platform. k3s and Cozystack are stand-ins.

use crate::cluster::{THREE_SERVERS, assert_one_cluster, get, nodes, platform_values, revisions, wait_saying};
use cozybake_lab::{Guest, Image, K3S_VERSION, Lab};
use serde_json::{Value, json};

const FOUR_NODES: &str = "a1 10.0.0.20 s1 10.0.0.10 s2 10.0.0.11 s3 10.0.0.12";

fn networking(servers: &str) -> Value {
    json!({
        "podCIDR": "10.42.0.0/16",
        "podGateway": "10.42.0.1",
        "serviceCIDR": "10.43.0.0/16",
        "joinCIDR": "100.64.0.0/16",
        "kubeovn": {"MASTER_NODES": servers},
    })
}

fn operator_api(server: &Guest) -> String {
    let deployment = get(server, "-n cozy-system deployment cozystack-operator");
    let env = &deployment["spec"]["template"]["spec"]["containers"][0]["env"];
    format!("{}:{}", env[0]["value"].as_str().unwrap(), env[1]["value"].as_str().unwrap())
}

fn assert_all_ready(server: &Guest, releases: usize) {
    server.sh("k3s kubectl wait -A --all --timeout=0 --for=condition=Ready nodes,packages,helmreleases");
    assert_eq!(get(server, "-A helmreleases")["items"].as_array().unwrap().len(), releases);
    assert_eq!(server.sh("systemctl --failed --no-legend; journalctl -b | grep 'ordering cycle' || true"), "");
}

#[test]
fn three_servers_and_an_agent_start_together() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12
api: {{tls_sans: [api.example.com]}}
cozystack: {{root_host: cozy.example.com, external_ips: [10.0.0.10], ingress: true}}
nodes:{THREE_SERVERS}
  - {{name: a1, role: agent, ip: 10.0.0.20, labels: {{tier: batch}}, taints: ['batch=yes:NoSchedule']}}"
    ));
    lab.sh("cozybake kubeconfig -o kubeconfig");
    let guests = [("s1", "10.0.0.10"), ("s2", "10.0.0.11"), ("s3", "10.0.0.12"), ("a1", "10.0.0.20")]
        .map(|(name, ip)| lab.machine(name).ip(ip).start());
    guests.iter().for_each(Guest::wait_done);
    let [s1, s2, s3, a1] = &guests;

    assert_all_ready(s1, 8);
    assert_one_cluster(&[s1, s2, s3]);
    assert_eq!(nodes(s1), FOUR_NODES);
    let publishing = json!({"host": "cozy.example.com", "apiServerEndpoint": "https://10.0.0.10:6443", "externalIPs": ["10.0.0.10"]});
    assert_eq!(
        platform_values(s1),
        json!({"publishing": publishing, "networking": networking("10.0.0.10,10.0.0.11,10.0.0.12")})
    );
    assert_eq!(revisions(s1), "cozy-system sh.helm.release.v1.cozy-installer.v1 deployed");
    assert_eq!(get(s1, "-n tenant-root tenant root")["spec"]["ingress"], true);

    // No one server is special: the operator and Cilium use an address that works on every node.
    assert_eq!(operator_api(s1), "127.0.0.1:6444");
    assert_eq!(get(s1, "-n cozy-system configmap cozystack")["data"]["api-server-endpoint"], "https://127.0.0.1:6444");
    for guest in &guests {
        assert_eq!(guest.sh("curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:6444/version"), "401");
        assert_eq!(guest.sh("journalctl -u 'k3s*' | grep -E 'Unknown flag|does not include a CA hash' || true"), "");
    }

    let agent = get(s1, "node a1");
    assert_eq!(agent["metadata"]["labels"]["tier"], "batch");
    assert_eq!(agent["spec"]["taints"], json!([{"key": "batch", "value": "yes", "effect": "NoSchedule"}]));
    assert_eq!(agent["status"]["capacity"]["pods"], "220");
    a1.write("/run/server-password", s1.sh("cut -d: -f4 /var/lib/rancher/k3s/server/token"));
    assert_eq!(
        a1.sh("grep -rlFf /run/server-password /etc /var/lib/{cloud,rancher} || true; rm /run/server-password"),
        ""
    );

    assert_eq!(lab.sh("kubectl auth can-i '*' '*'"), "yes");
    lab.sh("kubectl --server https://10.0.0.12:6443 --tls-server-name api.example.com get nodes");
}

#[test]
fn they_start_in_reverse_order_with_helm_3_an_old_chart_and_another_port() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12
api: {{port: 7443, endpoint: api.example.com}}
helm: {}
cozystack: {{version: 1.2.2}}
nodes:{THREE_SERVERS}
  - {{name: a1, role: agent, ip: 10.0.0.20}}",
        lab.helm_settings(3)
    ));
    let [a1, s3, s2] = [("a1", "10.0.0.20"), ("s3", "10.0.0.12"), ("s2", "10.0.0.11")].map(|(name, ip)| {
        let guest = lab.machine(name).ip(ip).start();
        wait_saying(&guest, "k3s", "waiting", "no server of this cluster runs yet");
        guest
    });
    let s1 = lab.machine("s1").ip("10.0.0.10").start();
    [&s1, &s2, &s3, &a1].into_iter().for_each(Guest::wait_done);

    assert_all_ready(&s1, 7);
    assert_one_cluster(&[&s1, &s2, &s3]);
    assert_eq!(nodes(&s1), FOUR_NODES);
    assert!(s1.sh("/usr/local/bin/helm version --short").starts_with("v3."));
    assert_eq!(revisions(&s1), "kube-system sh.helm.release.v1.cozy-installer.v1 deployed");
    let publishing = json!({"apiServerEndpoint": "https://api.example.com:7443"});
    assert_eq!(
        platform_values(&s1),
        json!({"publishing": publishing, "networking": networking("10.0.0.10,10.0.0.11,10.0.0.12")})
    );
    assert_eq!(operator_api(&s1), "127.0.0.1:7444");
    assert_eq!(a1.sh("curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:7444/version"), "401");
}

fn assert_lone_server(server: &Guest) {
    server.wait_done();
    assert_all_ready(server, 7);
    assert_one_cluster(&[server]);
    let publishing = json!({"apiServerEndpoint": "https://10.0.0.10:6443"});
    assert_eq!(platform_values(server), json!({"publishing": publishing, "networking": networking("10.0.0.10")}));
    assert_eq!(operator_api(server), "10.0.0.10:6443");
}

#[test]
fn a_lone_server_on_debian_13() {
    let lab = Lab::new();
    lab.cluster("distro: debian13\nnodes: [{name: s1, role: server, ip: 10.0.0.10}]");
    lab.sh("cozybake kubeconfig -o kubeconfig");
    assert_lone_server(&lab.machine("s1").image(Image::debian13()).ip("10.0.0.10").start());
    assert_eq!(lab.sh("kubectl get nodes -o name"), "node/s1");
}

#[test]
fn the_one_line_form_finds_its_address_and_makes_its_own_secrets() {
    let lab = Lab::new();
    // This form has no settings, so the machine is pointed at the lab after cloud-init has written its files.
    let settings = lab.settings();
    let text = |pointer: &str| settings.pointer(pointer).and_then(Value::as_str).unwrap();
    let sources = format!(
        r#"ARTIFACTS=("program amd64 k3s lab {}/{K3S_VERSION}/k3s {}"
        "program amd64 helm lab {}/helm-v{}-linux-amd64.tar.gz {} - linux-amd64/helm") CHART[0]={} CHART+=(--plain-http)"#,
        text("/k3s/url"),
        text("/k3s/sha256"),
        text("/helm/url"),
        text("/helm/version"),
        text("/helm/sha256"),
        text("/cozystack/chart"),
    );
    let server = lab
        .machine("localhost")
        .user_data(lab.sh("cozybake render --distro debian12") + "\n")
        .before(&format!("echo '{sources}' >>/etc/cozybake/node.env"))
        .ip("192.168.7.10")
        .ip("10.0.0.10")
        .start();
    assert_lone_server(&server);
    assert_eq!(nodes(&server), "server-1 10.0.0.10");
}
