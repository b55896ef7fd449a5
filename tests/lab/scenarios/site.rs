//! A real site: storage, load balancer, proxy, hardening and the user's own files.

use std::fs;

use crate::apply::assert_nothing_to_apply;
use crate::cluster::wait_saying;
use crate::forming::start_with_stand_in_disk;
use cozybake_lab::{Hardware, Image, LAB_IP, Lab};

pub const WIDGET: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: one}\n";
pub const WIDGET_CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

#[test]
fn the_api_server_starts_hardened_and_accepts_every_object() {
    let lab = Lab::new();
    lab.publish("crd.yaml", &lab.write("crd.yaml", WIDGET_CRD));
    lab.write("widget.yaml", WIDGET);
    lab.write(
        "own.yaml",
        "\u{feff}#cloud-config\r\nusers: [{name: ops}]\r\nruncmd: ['test -e /run/cozybake || touch /first', exit 1]\r
write_files: [{path: /own, permissions: 0640, content: \"no\"}, {path: /fails, owner: nobody-yet}]\r\n",
    );
    lab.sh("openssl req -x509 -newkey ed25519 -nodes -subj /CN=site -keyout ca.key -out ca.pem");
    lab.cluster(&format!(
        "distro: debian13
provider: metal
nodes: [{{name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/vdb]}}]
api: {{vip: 10.0.0.5}}
hardening: cis
storage: {{nfs: {{server: nas.example.com, share: /export}}}}
load_balancer: {{addresses: [10.0.1.0/28], bgp: {{asn: 4200000000, peers: [{{address: 10.0.0.2, asn: 64512}}]}}}}
cozystack: {{root_host: cozy.test, ingress: true, monitoring: true, etcd: true, oidc: true, telemetry: false}}
manifests: [widget.yaml, {{url: '{}/crd.yaml', sha256: '{}'}}]
cloud_config: [own.yaml]
host: {{ca_certificates: [ca.pem], files: [{{path: /ca.pem, source: ca.pem}}]}}",
        lab.mirror().url(),
        lab.sh("sha256sum crd.yaml | cut -c -64"),
    ));
    let machine = lab.machine("s1").image(Image::debian13()).ip("10.0.0.10");
    let server = start_with_stand_in_disk(machine.file("/etc/lab/hold/drbd", ""));
    lab.sh("cozybake kubeconfig --server 10.0.0.10 -o kubeconfig");
    wait_saying(
        &server,
        "platform",
        "waiting",
        "the pool of node/s1 is not up",
    );
    let early = lab.try_sh("cozybake wait --timeout 0 --server 10.0.0.10");
    assert!(
        early
            .stderr
            .contains("pool s1: Error: satellite not online"),
        "{early}"
    );
    server.sh("rm /etc/lab/hold/drbd");
    server.wait_done();
    lab.sh("cozybake wait --server 10.0.0.10 | grep 'pools 1 of 1'");
    assert_nothing_to_apply(&lab, "--server 10.0.0.10");

    let get = |what: &str, path: &str| lab.sh(&format!("kubectl get {what} -o 'jsonpath={path}'"));
    assert_eq!(
        get("storageclass", "{.items[*].metadata.name}"),
        "local nfs replicated"
    );
    assert_eq!(
        get(
            "linstorsatelliteconfiguration cozybake-pool",
            "{.spec.storagePools[0].lvmThinPool.thinPool}"
        ),
        "thin"
    );
    assert_eq!(
        get(
            "-n cozy-metallb ipaddresspool cozystack",
            "{.spec.addresses[0]}"
        ),
        "10.0.1.0-10.0.1.15"
    );
    assert_eq!(
        get("-n cozy-metallb bgppeer", "{.items[*].spec.myASN}"),
        "4200000000"
    );
    assert_eq!(
        get("-n tenant-root tenant root", "{.spec}"),
        r#"{"etcd":true,"ingress":true,"monitoring":true,"seaweedfs":false}"#
    );
    assert!(
        get("package cozystack.cozystack-engine", "{.spec}").contains(r#""disableTelemetry":true"#)
    );
    assert_eq!(
        get(
            "-n kube-system daemonset kube-vip",
            "{.spec.template.spec.hostNetwork}"
        ),
        "true"
    );
    lab.sh("kubectl auth can-i update leases -n kube-system --as system:serviceaccount:kube-system:kube-vip");
    assert_eq!(get("widget", "{.items[*].metadata.name}"), "one");

    let privileged = lab.try_sh("kubectl run x --image x --privileged");
    assert!(
        privileged
            .stderr
            .contains("violates PodSecurity \"baseline"),
        "{privileged}"
    );
    server.sh("grep -q '\"resource\":\"widgets\"' /var/lib/rancher/k3s/server/logs/audit.log");
    let handshake = |cipher| {
        lab.try_sh(&format!(
            "openssl s_client -connect 10.0.0.10:6443 -tls1_2 -cipher {cipher} </dev/null"
        ))
        .ok()
    };
    assert!(handshake("ECDHE+AESGCM") && !handshake("ECDHE+SHA1"));

    assert_eq!(
        server.sh(
            "test -e /first; id ops >/dev/null; id debian >/dev/null; stat -c %a /own; cat /own"
        ),
        "640\nno"
    );
    server.sh("openssl verify /ca.pem");
}

#[test]
fn slow_a_node_that_can_reach_only_a_proxy_comes_up() {
    let lab = Lab::new();
    lab.write(
        "proxy.conf",
        format!(
            "Port 3128\nListen {LAB_IP}\nBasicAuth site correct-horse-battery\nLogLevel Connect\n"
        ),
    );
    lab.spawn("proxy", "exec tinyproxy -d -c proxy.conf");
    lab.write(
        "own.yaml",
        "#cloud-config\npackages: [jq]\nruncmd: [jq --version >/jq]",
    );
    lab.sh("iptables -A INPUT -s 10.0.0.10 -p tcp --syn ! --dport 3128 -j REJECT");
    lab.cluster(&format!(
        "distro: debian12
provider: oci
nodes: [{{name: s1, role: server, ip: 10.0.0.10}}]
network: {{node_cidrs: [10.0.0.8/29]}}
load_balancer: {{addresses: [10.0.0.200-10.0.0.250]}}
cloud_config: [own.yaml]
proxy: {{url: 'http://{LAB_IP}:3128', username: site}}"
    ));
    // From a file, as the search for secrets also reads the scenario's own command lines.
    lab.write("password", "proxy_password: correct-horse-battery\n");
    lab.sh("cat password >>cozybake.secrets.yaml; cozybake kubeconfig -o kubeconfig");
    let server = lab
        .machine("s1")
        .image(Image::debian12().stock())
        .ip("10.0.0.10")
        .start();
    server.wait_done();

    assert!(
        !server
            .try_sh(&format!("curl --max-time 5 {}", lab.mirror().url()))
            .ok()
    );
    lab.sh("grep -q 'lvm2_.*deb' proxy.log; grep -q /k3s proxy.log; grep -q /v2/cozystack/cozy-installer proxy.log");
    lab.sh("grep -q /v2/cozystack/standin/blobs proxy.log");
    server
        .sh("grep -qz '^HTTPS_PROXY=http://site:' /proc/$(systemctl show -P MainPID k3s)/environ");
    assert!(
        lab.sh("kubectl -n cozy-fluxcd set env deployment/flux --list")
            .contains("HTTPS_PROXY from secret proxy")
    );
    let restarts = "jsonpath={.items[0].status.containerStatuses[0].restartCount}";
    assert_eq!(
        lab.sh(&format!("kubectl -n cozy-system get pods -o '{restarts}'")),
        "1"
    );
    lab.sh(
        "kubectl get package cozystack.cert-manager -o yaml | grep HTTPS_PROXY
        kubectl -n cozy-cert-manager get secret proxy",
    );
    assert_eq!(
        lab.sh("kubectl get linstorsatellite s1 -o 'jsonpath={.status.conditions[0].message}'"),
        "satellite online"
    );
    server.sh("test -s /jq; test ! -e /usr/local/sbin/apt-get");
    lab.sh("kubectl -n cozy-metallb get l2advertisement cozystack");
    assert_nothing_to_apply(&lab, "");
}

#[test]
fn secrets_that_the_real_sops_encrypted_give_the_same_file() {
    let lab = Lab::new();
    lab.write("cozybake.yaml", "distro: rocky10");
    lab.sh("cozybake secrets new; cozybake render >clear; age-keygen -o key; cp cozybake.secrets.yaml secrets
        sops --encrypt --in-place --age $(age-keygen -y key) cozybake.secrets.yaml
        if grep -q 'PRIVATE KEY' cozybake.secrets.yaml; then exit 1; fi
        SOPS_AGE_KEY_FILE=key cozybake render | cmp - clear");
    assert_eq!(lab.try_sh("cozybake render").code, 2);
    // The search for secrets needs them in the clear.
    lab.sh("mv secrets cozybake.secrets.yaml");
}

#[test]
fn slow_a_pool_is_made_on_blank_disks_only_and_survives_a_rebuild() {
    let lab = Lab::new();
    lab.sh("truncate -s 512M blank used; mkfs.ext4 -q -E lazy_itable_init=1 used; sha256sum blank used >before");
    lab.cluster(
        "distro: debian12
provider: metal
nodes: [{name: s1, role: server, ip: 10.0.0.10, data_disks: [virtio-disk1, /dev/vdc]}]
hardening: cis
tuning: {hugepages_2mi: 16, vfio: true}
host: {sysctls: {vm.swappiness: 5, net.ipv4.ip_local_port_range: 20000 60000}}",
    );
    let hardware = Hardware {
        disks: vec![lab.path("blank"), lab.path("used")],
        ..Hardware::default()
    };
    let server = lab
        .machine("s1")
        .vm(hardware)
        .ip("10.0.0.10")
        .before("systemctl mask --runtime k3s")
        .start();
    let refusal = server.wait_stage("host", "retrying");
    assert!(
        refusal["error"]
            .as_str()
            .unwrap()
            .starts_with("/dev/vdc is not blank (ext4)"),
        "{refusal}"
    );
    server.sh("sync");
    lab.sh("sha256sum -c before");

    server.sh("wipefs -a /dev/vdc");
    server.wait_stage("host", "done");
    assert_eq!(
        server.sh("lvs --noheadings -o segtype,pv_count | xargs"),
        "thin-pool 2"
    );
    let settings = "sysctl -n vm.swappiness kernel.panic vm.nr_hugepages | xargs; test -d /sys/module/vfio_pci";
    assert_eq!(server.sh(settings), "5 10 16");
    let pool = server.sh("vgs --noheadings -o vg_name | xargs");
    server.sh(&format!(
        "lvcreate -V 8M -n tenant -T {pool}/thin; echo kept >/dev/{pool}/tenant; sync"
    ));

    server.power_off();
    server.rebuild();
    server.wait_stage("host", "done");
    assert_eq!(server.sh(&format!("head -c4 /dev/{pool}/tenant")), "kept");

    // Another cluster has other secrets, so this pool is not its own.
    server.power_off();
    fs::remove_file(lab.path("cozybake.secrets.yaml")).unwrap();
    lab.sh("cozybake secrets new");
    let hardware = Hardware {
        disks: vec![lab.path("blank"), lab.path("used")],
        ..Hardware::default()
    };
    let stranger = lab.machine("s1").vm(hardware).ip("10.0.0.10").start();
    let refusal = stranger.wait_stage("host", "retrying");
    assert!(
        refusal["error"]
            .as_str()
            .unwrap()
            .contains("virtio-disk1 is not blank (LVM2_member"),
        "{refusal}"
    );
}
