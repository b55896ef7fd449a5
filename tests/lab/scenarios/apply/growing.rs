//! From one server to three, by the steps of docs/changing.md.

use std::fs;

use cozybake_lab::{Background, Guest, LAB_IP};

use super::{LONE_SERVER, Site, assert_has, assert_lacks};
use crate::cluster::{PACKAGE, THREE_SERVERS};
use crate::forming::start_with_stand_in_disk;
use crate::kubeadm::{SERVERS, load_balancer};

const POLICY: &str = "ciliumclusterwidenetworkpolicy restrict-system-components";
const COPIES: &str = r".parameters.linstor\.csi\.linbit\.com/autoPlace";

fn three_servers() -> String {
    format!(
        "nodes:{}",
        THREE_SERVERS.replace('}', ", data_disks: [/dev/vdb]}")
    )
}

/// A command that succeeds if the first server's etcd takes a connection.
const REACHES_ETCD: &str = "timeout 3 bash -c ': </dev/tcp/10.0.0.10/2379'";

/// Starts `apply`, and returns once it has opened the policy.
fn start_apply(site: &Site) -> Background {
    let run = site
        .lab
        .spawn("apply", "echo $$ >apply.pid; exec cozybake apply --yes");
    site.lab
        .wait_until("grep 'not joined yet: s2, s3' apply.log");
    assert_has(&site.get(POLICY, ".spec"), &["fromCIDR"]);
    run
}

fn no_run_leaves_etcd_open(site: &Site) {
    let policy = || site.get(POLICY, ".spec") + &site.get(POLICY, ".metadata.annotations");
    let closed = policy();

    assert_has(
        &site.apply_fails("--yes --timeout 1", 1),
        &["not joined yet"],
    );
    assert_eq!(policy(), closed);

    let run = start_apply(site);
    site.lab.sh("kill -TERM $(<apply.pid)");
    assert_eq!(run.wait(), 1);
    assert_eq!(policy(), closed);

    start_apply(site).stop();
    assert_has(
        &site.apply("--dry-run"),
        &["has left etcd open to 10.0.0.11, 10.0.0.12"],
    );
    assert_ne!(policy(), closed);
    // Even a run that goes no further.
    assert_has(&site.apply_fails("", 2), &["closed etcd"]);
    assert_eq!(policy(), closed);
}

/// `settings` are those of the grown cluster, beside its nodes.
fn grow(site: &Site, settings: &str) -> [Guest; 2] {
    let lab = &site.lab;
    lab.sh("kubectl create configmap data --from-literal=since=one-server");
    assert_eq!(site.get("storageclass replicated", COPIES), "1");
    lab.wait_until(&format!("! {REACHES_ETCD}"));
    let closed = site.get(POLICY, ".spec");

    let far = three_servers().replace("10.0.0.12", "10.0.7.12");
    site.cluster(&format!("{far}\n{settings}"));
    assert_has(
        &site.apply_fails("--yes", 2),
        &["10.0.7.12 is outside the ranges"],
    );

    site.cluster(&format!("{}\n{settings}", three_servers()));
    no_run_leaves_etcd_open(site);

    let s2 = site.start_server("s2", "10.0.0.11");
    s2.wait_stage("host", "done");
    s2.sh(&format!(": </dev/tcp/10.0.0.10/6443; ! {REACHES_ETCD}"));
    let run = start_apply(site);
    s2.wait_done();
    // The policy is still open for the third, and for nobody else.
    lab.sh(&format!("! {REACHES_ETCD}"));
    let s3 = site.start_server("s3", "10.0.0.12");
    s3.wait_done();
    let code = run.wait();
    let said = fs::read_to_string(lab.path("apply.log")).unwrap();
    assert_eq!(code, 0, "{said}");
    assert_has(
        &said,
        &[
            "delete and make anew StorageClass/replicated",
            "keep one copy",
        ],
    );

    assert_eq!(site.get(POLICY, ".spec"), closed);
    assert_eq!(site.get("storageclass replicated", COPIES), "3");
    assert_eq!(
        site.get(PACKAGE, "..MASTER_NODES"),
        "10.0.0.10,10.0.0.11,10.0.0.12"
    );
    lab.sh("cozybake wait --timeout 10m");
    let again = site.apply("--yes");
    assert_has(
        &again,
        &["Nothing to apply.", "s1  rebuild: the list of servers"],
    );
    assert_lacks(
        &again,
        &["s2  rebuild", "leave ", "Not in the", "helm upgrade"],
    );
    [s2, s3]
}

/// `api` is where the operator and the CNI must now find it.
fn outlives_the_first(site: &Site, s1: &Guest, settings: &str, api: &str) {
    let lab = &site.lab;
    lab.wait_until(
        "kubectl -n cozy-system rollout status deployment/cozystack-operator --timeout 20s",
    );
    let (host, _) = api.split_once(':').unwrap();
    lab.wait_until(&format!(
        "kubectl -n cozy-cilium get daemonset cni -o json | grep -F '\"{host}\"'"
    ));
    lab.wait_until("kubectl -n cozy-cilium rollout status daemonset/cni --timeout 20s");
    s1.power_cut();
    lab.sh("cozybake kubeconfig --server 10.0.0.11 -o kubeconfig");
    assert_eq!(site.get("configmap data", ".data.since"), "one-server");

    lab.wait_until(
        "kubectl cordon s1; kubectl -n cozy-system delete pods -l app=cozystack-operator --force",
    );
    for (namespace, selector) in [
        ("cozy-system", "-l app=cozystack-operator"),
        ("cozy-cilium", "--field-selector spec.nodeName=s2"),
    ] {
        lab.wait_until(&format!(
            "pod=$(kubectl -n {namespace} get pods {selector} -o name)
            kubectl -n {namespace} logs $pod | grep -F 'API at https://{api}'"
        ));
    }
    // The operator works, as it starts a service that `apply` turns on.
    let services = "cozystack: {root_host: cozy.lan, external_ips: [10.0.0.11], ingress: true}";
    site.cluster(&format!("{}\n{settings}\n{services}", three_servers()));
    site.apply("--yes");
    lab.wait_until(
        "kubectl -n tenant-root wait --timeout 0 --for condition=Ready helmrelease/ingress",
    );
}

#[test]
fn slow_under_k3s() {
    let site = Site::k3s();
    site.cluster(LONE_SERVER);
    let s1 = site.start_first_server();
    grow(&site, "");
    outlives_the_first(&site, &s1, "", "127.0.0.1:6444");

    // The file of the lone server would tie the platform to it again.
    site.cluster(LONE_SERVER);
    let refused = site.apply_fails("--yes --server 10.0.0.11", 2);
    assert_has(
        &refused,
        &["`s2` is a server of the cluster, but not of this file"],
    );
}

#[test]
fn slow_under_kubeadm_from_a_bundle() {
    let site = Site::kubeadm();
    let lab = &site.lab;
    site.cluster(LONE_SERVER);
    lab.sh("cozybake bundle -o bundle");
    lab.publish("bundle", &lab.path("bundle"));
    let bundle = format!("bundle: {{url: '{}/bundle'}}", lab.mirror().url());
    site.cluster(&format!("{LONE_SERVER}\n{bundle}"));
    let downloads = lab.downloads().requests().len();
    let s1 = site.start_first_server();
    assert_eq!(lab.downloads().requests().len(), downloads);

    // Without the first server, whose certificate lacks the address.
    let (_balancer, endpoint) = load_balancer(lab, &SERVERS[1..]);
    let settings = format!("{bundle}\napi: {{endpoint: '{endpoint}'}}");
    grow(&site, &settings);
    outlives_the_first(&site, &s1, &settings, &endpoint);

    // An agent finds the cluster's address in the cluster.
    let agent = "  - {name: a1, role: agent, ip: 10.0.0.20}";
    site.cluster(&format!("{}\n{agent}\n{settings}", three_servers()));
    let a1 = site.machine("a1").ip("10.0.0.20").start();
    let s1 = start_with_stand_in_disk(site.machine("new-s1").node("s1").ip("10.0.0.10"));
    [&a1, &s1].into_iter().for_each(Guest::wait_done);
    a1.sh(&format!(
        "grep 'server: https://{endpoint}' /etc/kubernetes/kubelet.conf"
    ));
    let as_shared = format!("--server https://10.0.0.10:6443 --tls-server-name {LAB_IP}");
    assert_eq!(
        site.get(&format!("{as_shared} configmap data"), ".data.since"),
        "one-server"
    );
    assert_lacks(&site.apply("--dry-run"), &["rebuild", "unknown"]);
}
