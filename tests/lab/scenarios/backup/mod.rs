//! Clusters that are lost, and come back from a snapshot. kubeadm and etcd are real, MinIO checks
//! the signatures, and k3s is a stand-in.

mod bucket;
mod pool;

use std::fs;

use cozybake_lab::{Guest, Kubeadm, Lab, Machine, lab_file};

/// What differs between the engines. Without kubeadm, it is k3s.
struct Engine(Option<Kubeadm>);

impl Engine {
    fn stage(&self) -> &'static str {
        if self.0.is_some() { "kubeadm" } else { "k3s" }
    }

    fn cluster(&self, lab: &Lab, yaml: &str) {
        let yaml = format!("distro: debian12\nprovider: metal\n{yaml}");
        match &self.0 {
            Some(kubeadm) => kubeadm.cluster(lab, &yaml),
            None => lab.cluster(&yaml),
        }
    }

    fn machine<'a>(&self, lab: &'a Lab, name: &str) -> Machine<'a> {
        match &self.0 {
            Some(kubeadm) => kubeadm.machine(lab, name),
            None => lab.machine(name),
        }
    }

    fn voters(&self, server: &Guest) -> String {
        let tls = "cd /etc/kubernetes/pki/etcd; export ETCDCTL_ENDPOINTS=https://127.0.0.1:2379 \
            ETCDCTL_CACERT=ca.crt ETCDCTL_CERT=peer.crt ETCDCTL_KEY=peer.key;";
        let prefix = if self.0.is_some() { tls } else { "" };
        server.wait_until(&format!(
            "{prefix} etcdctl member list | grep -c 'started.*false$'"
        ))
    }
}

fn restoring_file(lab: &Lab, snapshot: &str) -> Vec<u8> {
    lab.sh(&format!(
        "cozybake render --restore {snapshot} -o restoring"
    ));
    fs::read(lab.path("restoring")).unwrap()
}

/// Asks one server, with a kubeconfig that was made before any of them booted.
#[track_caller]
fn kubectl(lab: &Lab, ip: &str, call: &str) -> String {
    lab.wait_until(&format!(
        "kubectl --request-timeout=30s --server https://{ip}:6443 {call}"
    ))
}

/// Makes a Secret, and returns what tells it from any other.
#[track_caller]
fn make_object(lab: &Lab, name: &str) -> String {
    let secret = format!("create secret generic {name} --from-literal=a=in-the-clear");
    kubectl(
        lab,
        "10.0.0.10",
        &format!("{secret} --dry-run=client -o yaml >object"),
    );
    kubectl(lab, "10.0.0.10", "apply -f object");
    object(lab, "10.0.0.10", name)
}

/// Its id and content, or nothing.
#[track_caller]
fn object(lab: &Lab, ip: &str, name: &str) -> String {
    let format = "jsonpath={.metadata.uid}{.data.a}";
    kubectl(
        lab,
        ip,
        &format!("get secret {name} --ignore-not-found -o {format}"),
    )
}

/// The commands in docs/backup.md that hold this text.
fn documented(text: &str) -> String {
    let page = fs::read_to_string(lab_file("../../docs/backup.md")).unwrap();
    let mut blocks = page.split("```").skip(1).step_by(2);
    let block = blocks.find(|block| block.contains(text)).expect(text);
    block.split_once('\n').unwrap().1.into()
}

/// As the docs say, and returns once it is stored.
#[track_caller]
fn take_snapshot(server: &Guest) {
    server.wait_until(&documented("restart cozybake@backup"));
}
