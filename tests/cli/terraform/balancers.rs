//! What the module is told about its load balancers.

use serde_json::{Value, json};

use super::{WRITE, data, on};
use crate::common::{Project, assert_has};

fn balancers(project: &Project) -> Value {
    project.ok(WRITE);
    data(project)["balancers"].take()
}

#[test]
fn the_api_is_balanced_under_its_endpoints_name_and_port() {
    let project = on("aws", "api: {endpoint: 'k8s.example.com:443', port: 6543}");
    assert_has(
        &project.messages(WRITE),
        &["k8s.example.com, add `api_balancer"],
    );
    assert_eq!(
        balancers(&project)["api"],
        json!({
            "host": "k8s.example.com",
            "listeners": [{"port": 443, "node_port": 6543, "from": "admins", "to": "servers"}],
            "nodes": ["server-1", "server-2", "server-3"],
            "is_needed_by_nodes": false,
        })
    );
    for without_name in ["", "api: {endpoint: 10.0.0.99}"] {
        let project = on("aws", without_name);
        assert!(!project.messages(WRITE).contains("_balancer"));
        assert_eq!(balancers(&project)["api"]["host"], Value::Null);
    }
}

#[test]
fn the_ingress_is_balanced_over_the_nodes_that_it_listens_on() {
    let far = "  - {name: far, role: agent, ip: 10.0.0.30, public_ip: 203.0.113.9}\n";
    for (settings, nodes) in [
        ("external_ips: [203.0.113.9]", json!([])),
        ("external_ips: [10.0.0.20]", json!(["agent-1"])),
        (
            "external_ips: [10.0.0.30], ingress_on_servers: true",
            json!(["server-1", "server-2", "server-3", "far"]),
        ),
    ] {
        let more = format!("{far}cozystack: {{ingress: true, root_host: a.example, {settings}}}");
        let ingress = balancers(&on("oci", &more))["ingress"].take();
        assert_eq!(ingress["host"], "*.a.example");
        assert_eq!(ingress["nodes"], nodes);
    }
    let finds_its_address = Project::new(
        "distro: rocky10\nprovider: aws\nnodes: [{name: s, role: server}]
cozystack: {ingress: true, ingress_on_servers: true}",
    );
    assert_eq!(
        balancers(&finds_its_address)["ingress"]["nodes"],
        json!(["s"])
    );
}
