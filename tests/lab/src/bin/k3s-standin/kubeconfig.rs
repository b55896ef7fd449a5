//! Kubeconfigs for an API on loopback.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::pki::Leaf;
use crate::system;

pub const ADMIN: &str = "/etc/rancher/k3s/k3s.yaml";

pub fn write(path: &str, port: u16, ca: &str, client: &Leaf) -> Result<()> {
    let encode = |text: &str| BASE64_STANDARD.encode(text);
    let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": encode(ca)});
    let user = json!({"client-certificate-data": encode(&client.certificate), "client-key-data": encode(&client.key)});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "default", "cluster": cluster}],
        "users": [{"name": "default", "user": user}],
        "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
        "current-context": "default",
    });
    system::write(path, &serde_saphyr::to_string(&kubeconfig)?)
}
