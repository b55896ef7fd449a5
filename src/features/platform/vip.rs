//! A floating API address, held by kube-vip on one server at a time.

use anyhow::Result;
use serde_json::json;

use crate::engine::{self, Engine};
use crate::features::{Draft, objects};

pub fn add(draft: &mut Draft) -> Result<()> {
    let config = &draft.cluster.config;
    if config.api.vip.is_none() || !draft.machine.is_founder {
        return Ok(());
    }
    let (label, value) = engine::of(config).facts().server_label;
    let interface = draft.cluster.vip_interface();
    let values = json!({
        "address": config.api.vip,
        "port": config.api.port().to_string(),
        "interface_variable": interface.map(|name| json!({"name": "vip_interface", "value": name})),
        "servers": {label: value},
    });
    objects::add(draft, "05-vip", &objects::from_template("kube-vip", values))
}
