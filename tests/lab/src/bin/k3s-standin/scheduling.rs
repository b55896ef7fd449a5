//! The real scheduler and controller manager. They run on etcd's leader alone: that spares the
//! lab's processors two idle copies, and an election of their own that a busy machine would lose.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use crate::config::Config;
use crate::etcd::Etcd;
use crate::parts::{self, Parts};
use crate::pki::TLS;

pub const KUBECONFIG: &str = "/var/lib/rancher/k3s/server/cred/controller.kubeconfig";
/// Only what it takes to run pods, to notice a node that is gone, and to fill roles such as `view`.
const CONTROLLERS: &str = "daemonset,deployment,replicaset,job,garbagecollector,podgc,nodeipam,nodelifecycle,\
                           taint-eviction-controller,serviceaccount,root-ca-cert-publisher,clusterrole-aggregation";

pub fn run(config: &Config, etcd: &Etcd) -> Result<()> {
    let mut parts = Parts::default();
    loop {
        match etcd.is_leader() {
            Ok(true) if parts.is_empty() => start(config, &mut parts)?,
            Ok(false) => parts = Parts::default(),
            _ => parts.check()?,
        }
        sleep(Duration::from_secs(2));
    }
}

fn start(config: &Config, parts: &mut Parts) -> Result<()> {
    let shared = [
        ("kubeconfig", KUBECONFIG.into()),
        ("leader-elect", "false".into()),
        ("secure-port", "0".into()),
    ];
    parts.start(
        "kube-scheduler",
        parts::spelt(parts::flags(
            shared.clone(),
            config.list("kube-scheduler-arg"),
        )),
    )?;
    let settings = config.critical();
    let own = [
        ("allocate-node-cidrs", "true".into()),
        ("cluster-cidr", settings["cluster-cidr"].clone()),
        ("controllers", CONTROLLERS.into()),
        ("root-ca-file", format!("{TLS}/server-ca.crt")),
        ("service-cluster-ip-range", settings["service-cidr"].clone()),
    ];
    let flags = parts::flags(
        shared.into_iter().chain(own),
        config.list("kube-controller-manager-arg"),
    );
    parts.start("kube-controller-manager", parts::spelt(flags))
}
