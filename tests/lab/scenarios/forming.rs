//! Fresh machines become one cluster with the right platform, and run pods. k3s and Cozystack are
//! stand-ins.

use crate::cluster::{
    THREE_SERVERS, assert_one_cluster, get, platform_values, revisions, wait_nodes, wait_saying,
};
use crate::pods::{self, Pod};
use cozybake_lab::{Guest, Hardware, Image, K3S_VERSION, Lab, Machine, lab_file};
use serde_json::{Value, json};
use std::fs;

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

/// The address that the operator says it dials.
fn operator_api(server: &Guest) -> String {
    server.wait_until(
        "k3s kubectl -n cozy-system logs deployment/cozystack-operator | grep -oP 'API at https://\\K[^\"]+'",
    )
}

fn assert_all_ready(server: &Guest, releases: usize) {
    // An agent may have joined after the platform was done.
    server.wait_until("k3s kubectl wait --all --for=condition=Ready nodes");
    server.sh("k3s kubectl wait -A --all --timeout=0 --for=condition=Ready packages,helmreleases");
    assert_eq!(
        get(server, "-A helmreleases")["items"]
            .as_array()
            .unwrap()
            .len(),
        releases
    );
    // Only systemd's own lines, as a virtual machine's agent logs this very command.
    assert_eq!(
        server.sh(
            "systemctl --failed --no-legend; journalctl -b _PID=1 | grep 'ordering cycle' || true"
        ),
        ""
    );
}

/// A container cannot have a disk, so it gets a stand-in for one and for the programs that would
/// touch it.
pub fn start_with_stand_in_disk(machine: Machine<'_>) -> Guest {
    let script = fs::read(lab_file("scenarios/pods/disk")).unwrap();
    let names =
        "wipefs lsblk blkid pvs pvcreate vgs vgcreate vgchange lvs lvcreate lvrename lvremove"
            .split(' ');
    let machine = names.fold(machine, |machine, name| {
        machine.file(&format!("/usr/local/sbin/{name}"), script.clone())
    });
    let guest = machine.before("ln -s /var/lib/lab-disk /dev/vdb").create();
    // No driver has this number.
    guest.offline_sh("mknod $ROOT/var/lib/lab-disk b 60 0");
    guest.power_on();
    guest
}

#[test]
fn a_usual_cluster_starts_together_and_runs_a_pod_on_every_node() {
    let lab = Lab::new();
    let key = fs::read_to_string(lab_file("../fixtures/ed25519.pub")).unwrap();
    lab.write("web.yaml", pods::web_on_every_node());
    lab.cluster(&format!(
        "distro: debian12
ssh_authorized_keys: [{key}]
api: {{tls_sans: [api.example.com]}}
cozystack: {{root_host: cozy.example.com, external_ips: [10.0.0.10], ingress: true, object_storage: true}}
manifests: [web.yaml]
nodes:{servers}
  - {{name: a1, role: agent, ip: 10.0.0.20, labels: {{tier: batch}}, taints: ['batch=yes:NoSchedule']}}",
        key = key.trim(),
        servers = THREE_SERVERS.replace('}', ", data_disks: [/dev/vdb]}"),
    ));
    lab.sh("cozybake kubeconfig -o kubeconfig");
    let [s1, s2, s3] = [
        ("s1", "10.0.0.10"),
        ("s2", "10.0.0.11"),
        ("s3", "10.0.0.12"),
    ]
    .map(|(name, ip)| start_with_stand_in_disk(lab.machine(name).ip(ip)));
    let guests = [s1, s2, s3, lab.machine("a1").ip("10.0.0.20").start()];
    guests.iter().for_each(Guest::wait_done);
    let [s1, s2, s3, a1] = &guests;

    assert_all_ready(s1, 9);
    assert_one_cluster(&[s1, s2, s3]);
    wait_nodes(s1, FOUR_NODES);
    let publishing = json!({"host": "cozy.example.com", "apiServerEndpoint": "https://10.0.0.10:6443", "externalIPs": ["10.0.0.10"]});
    assert_eq!(
        platform_values(s1),
        json!({"publishing": publishing, "networking": networking("10.0.0.10,10.0.0.11,10.0.0.12")})
    );
    assert_eq!(
        revisions(s1),
        "cozy-system sh.helm.release.v1.cozy-installer.v1 deployed"
    );
    assert_eq!(
        get(s1, "-n tenant-root tenant root")["spec"]["ingress"],
        true
    );

    // No one server is special: the operator and Cilium use an address that works on every node.
    assert_eq!(operator_api(s1), "127.0.0.1:6444");
    assert_eq!(
        get(s1, "-n cozy-system configmap cozystack")["data"]["api-server-endpoint"],
        "https://127.0.0.1:6444"
    );
    for guest in &guests {
        assert_eq!(
            guest.sh("curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:6444/version"),
            "401"
        );
        assert_eq!(
            guest.sh(
                "journalctl -u 'k3s*' | grep -E 'Unknown flag|does not include a CA hash' || true"
            ),
            ""
        );
    }

    let pods = guests
        .each_ref()
        .map(|guest| Pod::wait_on(&lab, guest.name()));
    for pod in &pods {
        assert_eq!(
            lab.sh(&format!("kubectl logs {}", pod.name)),
            format!("serving on {}", pod.node)
        );
        pods.iter().for_each(|other| pod.wait_answer_from(other));
    }
    assert_eq!(
        s2.sh("cat /var/lib/lab-lvm/pvs; cat ~debian/.ssh/authorized_keys"),
        format!("/dev/vdb\n{}", key.trim())
    );
    assert_eq!(
        lab.sh("kubectl get nodes -l cozybake/pool=data -o name | xargs"),
        "node/s1 node/s2 node/s3"
    );

    s1.sh("k3s kubectl get storageclass replicated");
    a1.sh("test -f /opt/cni/bin/bridge -a ! -L /opt/cni/bin/bridge");

    let agent = get(s1, "node a1");
    assert_eq!(agent["metadata"]["labels"]["tier"], "batch");
    s1.wait_for("the agent to keep only its own taint", || {
        let taints = get(s1, "node a1")["spec"]["taints"].take();
        if taints == json!([{"key": "batch", "value": "yes", "effect": "NoSchedule"}]) {
            Ok(())
        } else {
            Err(taints.to_string())
        }
    });
    assert_eq!(agent["status"]["capacity"]["pods"], "220");
    a1.write(
        "/run/server-password",
        s1.sh("cut -d: -f4 /var/lib/rancher/k3s/server/token"),
    );
    assert_eq!(
        a1.sh("grep -rlFf /run/server-password /etc /var/lib/{cloud,rancher} || true; rm /run/server-password"),
        ""
    );

    assert_eq!(lab.sh("kubectl auth can-i '*' '*'"), "yes");
    lab.sh("kubectl --server https://10.0.0.12:6443 --tls-server-name api.example.com get nodes");
}

#[test]
fn slow_they_start_in_reverse_order_with_helm_3_an_old_chart_and_another_port() {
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
    let [a1, s3, s2] = [
        ("a1", "10.0.0.20"),
        ("s3", "10.0.0.12"),
        ("s2", "10.0.0.11"),
    ]
    .map(|(name, ip)| {
        let guest = lab.machine(name).ip(ip).start();
        wait_saying(
            &guest,
            "k3s",
            "waiting",
            "no server of this cluster runs yet",
        );
        guest
    });
    let s1 = lab.machine("s1").ip("10.0.0.10").start();
    [&s1, &s2, &s3, &a1].into_iter().for_each(Guest::wait_done);

    assert_all_ready(&s1, 7);
    assert_one_cluster(&[&s1, &s2, &s3]);
    wait_nodes(&s1, FOUR_NODES);
    assert!(
        s1.sh("/usr/local/bin/helm version --short")
            .starts_with("v3.")
    );
    assert_eq!(
        revisions(&s1),
        "kube-system sh.helm.release.v1.cozy-installer.v1 deployed"
    );
    let publishing = json!({"apiServerEndpoint": "https://api.example.com:7443"});
    assert_eq!(
        platform_values(&s1),
        json!({"publishing": publishing, "networking": networking("10.0.0.10,10.0.0.11,10.0.0.12")})
    );
    assert_eq!(operator_api(&s1), "127.0.0.1:7444");
    assert_eq!(
        a1.sh("curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:7444/version"),
        "401"
    );
}

fn assert_lone_server(server: &Guest) {
    server.wait_done();
    assert_all_ready(server, 7);
    assert_one_cluster(&[server]);
    let publishing = json!({"apiServerEndpoint": "https://10.0.0.10:6443"});
    assert_eq!(
        platform_values(server),
        json!({"publishing": publishing, "networking": networking("10.0.0.10")})
    );
    assert_eq!(operator_api(server), "10.0.0.10:6443");
}

#[test]
fn slow_a_lone_server_on_debian_13() {
    let lab = Lab::new();
    lab.cluster("distro: debian13\nnodes: [{name: s1, role: server, ip: 10.0.0.10}]");
    lab.sh("cozybake kubeconfig -o kubeconfig");
    assert_lone_server(
        &lab.machine("s1")
            .image(Image::debian13())
            .ip("10.0.0.10")
            .start(),
    );
    assert_eq!(lab.sh("kubectl get nodes -o name"), "node/s1");
}

/// This form has no settings, so the machine is pointed at the lab after cloud-init has written its
/// files.
pub fn one_line_machine(lab: &Lab) -> Machine<'_> {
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
    lab.machine("localhost")
        .user_data(lab.sh("cozybake render --distro debian12") + "\n")
        .before(&format!("echo '{sources}' >>/etc/cozybake/node.env"))
}

fn assert_one_line_runs_a_pod(server: &Guest) {
    assert_lone_server(server);
    wait_nodes(server, "server-1 10.0.0.10");
    server.write("/root/web.yaml", pods::web_on_every_node());
    server.wait_until("k3s kubectl apply -f /root/web.yaml");
    let address = server.wait_until(
        "k3s kubectl get pods -o 'jsonpath={.items[0].status.podIP}' | grep '^10\\.42\\.'",
    );
    assert_eq!(
        server.wait_until(&format!("curl -f --max-time 20 {address}:{}", pods::PORT)),
        "server-1"
    );
    assert_eq!(
        server.wait_until("k3s kubectl logs daemonset/web"),
        "serving on server-1"
    );
}

#[test]
fn the_one_line_form_finds_its_address_makes_its_own_secrets_and_runs_a_pod() {
    let lab = Lab::new();
    assert_one_line_runs_a_pod(
        &one_line_machine(&lab)
            .ip("192.168.7.10")
            .ip("10.0.0.10")
            .start(),
    );
}

#[test]
fn slow_the_one_line_form_runs_a_pod_in_a_virtual_machine() {
    let lab = Lab::new();
    // One emulated processor barely keeps up with a whole control plane.
    let hardware = Hardware {
        qemu_args: vec!["-smp".into(), "2".into()],
        ..Hardware::default()
    };
    let server = one_line_machine(&lab).vm(hardware).ip("10.0.0.10").start();
    assert_one_line_runs_a_pod(&server);
    // Here the controllers are on cgroup v2, and systemd holds the pods.
    server.sh("grep -q '^0::/kubepods.slice/' /proc/$(pgrep -f ^httpd | head -n 1)/cgroup");
}
