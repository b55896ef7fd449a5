//! The real kubelet, with k3s's settings and then the user's.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::api::Api;
use crate::config::Config;
use crate::node::{self, Node};
use crate::parts::{self, Parts};
use crate::supervisor::Welcome;
use crate::{containerd, kubeconfig, system};

pub const AGENT: &str = "/var/lib/rancher/k3s/agent";

/// Starts containerd, then the kubelet, which finds the API at `api_port` on loopback.
pub fn start(config: &Config, node: &Node, welcome: &Welcome, api_port: u16) -> Result<Parts> {
    let file = |name: &str| format!("{AGENT}/{name}");
    system::write(&file("client-kubelet.crt"), &welcome.client.certificate)?;
    system::write(&file("client-ca.crt"), &welcome.client_ca)?;
    system::write(&file("serving-kubelet.crt"), &welcome.serving.certificate)?;
    system::write(&file("serving-kubelet.key"), &welcome.serving.key)?;
    kubeconfig::write(
        &file("kubelet.kubeconfig"),
        api_port,
        &welcome.server_ca,
        &welcome.client,
    )?;
    // Like k3s, it takes the machine's name servers unless they are on loopback.
    let own = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
    let is_usable = own.contains("nameserver ") && !own.contains("nameserver 127.");
    let servers = if is_usable {
        &own
    } else {
        "nameserver 127.0.0.1\n"
    };
    system::write(&file("etc/resolv.conf"), servers)?;

    let drop_ins = file("etc/kubelet.conf.d");
    system::write(
        &format!("{drop_ins}/00-k3s-defaults.conf"),
        &defaults(config, welcome)?.to_string(),
    )?;
    let ours = [
        ("config-dir", drop_ins.clone()),
        ("containerd", containerd::SOCKET.into()),
        ("hostname-override", node.name.clone()),
        ("kubeconfig", file("kubelet.kubeconfig")),
        ("node-ip", node.ip.clone()),
        ("node-labels", config.split("node-label").join(",")),
        ("read-only-port", "0".into()),
    ];
    let mut flags = parts::flags(ours, config.list("kubelet-arg"));
    // As in k3s, the user's file is one more drop-in, and so wins over the defaults.
    if let Some(own) = flags.remove("config") {
        system::write(
            &format!("{drop_ins}/10-cli-config.conf"),
            &system::read(&own)?,
        )?;
    }

    let mut parts = Parts::default();
    containerd::start(config, &mut parts)?;
    parts.start("kubelet", parts::spelt(flags))?;
    update_labels(config, node, welcome, api_port)?;
    Ok(parts)
}

/// The kubelet labels only a Node that it makes. k3s also labels one that it finds.
fn update_labels(config: &Config, node: &Node, welcome: &Welcome, api_port: u16) -> Result<()> {
    let mut patch = json!({"metadata": {"labels": {}}});
    for label in config.split("node-label") {
        let (key, value) = label.split_once('=').unwrap_or((&label, ""));
        patch["metadata"]["labels"][key] = value.into();
    }
    let api = Api::new(api_port, &welcome.server_ca, &welcome.client)?;
    let path = node::path(&node.name);
    thread::spawn(move || {
        while api.merge(&path, patch.clone()).is_err() {
            thread::sleep(Duration::from_secs(2));
        }
    });
    Ok(())
}

fn defaults(config: &Config, welcome: &Welcome) -> Result<Value> {
    let taints = config
        .split("node-taint")
        .iter()
        .map(|text| taint(text))
        .collect::<Result<Vec<_>>>();
    Ok(json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {
            "anonymous": {"enabled": false},
            "webhook": {"enabled": true},
            "x509": {"clientCAFile": format!("{AGENT}/client-ca.crt")},
        },
        "authorization": {"mode": "Webhook"},
        "cgroupDriver": if containerd::systemd_has_controllers() { "systemd" } else { "cgroupfs" },
        "clusterDomain": welcome.cluster_domain,
        "containerRuntimeEndpoint": format!("unix://{}", containerd::SOCKET),
        "evictionHard": {"imagefs.available": "5%", "nodefs.available": "5%"},
        "failSwapOn": false,
        "protectKernelDefaults": config.enabled("protect-kernel-defaults"),
        "registerWithTaints": taints.context("failed to parse node taints")?,
        "resolvConf": format!("{AGENT}/etc/resolv.conf"),
        "serializeImagePulls": false,
        "tlsCertFile": format!("{AGENT}/serving-kubelet.crt"),
        "tlsPrivateKeyFile": format!("{AGENT}/serving-kubelet.key"),
    }))
}

fn taint(text: &str) -> Result<Value> {
    let (pair, effect) = text
        .rsplit_once(':')
        .with_context(|| format!("invalid taint spec: {text}"))?;
    ensure!(
        ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect),
        "invalid taint effect: {effect}"
    );
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Ok(json!({"key": key, "value": value, "effect": effect}))
}
