//! The module's folder and the launch commands. The lab gives them to the real providers.

mod balancers;
mod findings;
mod launch;
mod losses;

use std::fs;

use crate::common::{FOUR_NODES, Project, assert_has};
use serde_json::{Value, json};

const WRITE: &str = "terraform -o infra";

fn on(provider: &str, more: &str) -> Project {
    Project::new(&format!(
        "distro: rocky10\nprovider: {provider}\n{FOUR_NODES}{more}"
    ))
}

fn data(project: &Project) -> Value {
    serde_json::from_str(&project.read("infra/cluster.json")).unwrap()
}

#[test]
fn the_module_holds_what_render_writes_and_the_ports_that_check_prints() {
    for cloud in ["aws", "oci", "openstack"] {
        let project = on(
            cloud,
            "payload: {bucket: false}\napi: {port: 7443}\nregistries: {embedded: true}\n",
        );
        project.ok(WRITE);
        assert_eq!(
            fs::read(project.path("infra/nodes/server-1/user-data")).unwrap(),
            project.bytes("render --node server-1")
        );
        let check = project.ok("check");
        let printed = check
            .lines()
            .skip_while(|line| *line != "Ports to open")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let printed: Vec<_> = printed
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .map(|row| json!([format!("{} to {}", row[0], row[4]), row[2]]))
            .collect();
        let data = data(&project);
        assert_eq!(
            data["ports"]
                .as_array()
                .unwrap()
                .iter()
                .map(|port| json!([port["name"], port["from"]]))
                .collect::<Vec<_>>(),
            printed
        );
        assert!(
            printed.contains(&json!(["7443/tcp to servers", "admins"]))
                && printed.contains(&json!(["5001/tcp to nodes", "nodes"]))
        );
    }
}

#[test]
fn servers_may_hold_the_vip_and_all_nodes_the_balancers_addresses() {
    let project = on(
        "openstack",
        "api: {vip: 10.0.0.5}\nload_balancer: {addresses: [10.0.0.63-10.0.0.67]}\n",
    );
    assert!(!project.messages(WRITE).contains("warning"));
    let nodes = &data(&project)["nodes"];
    assert_eq!(
        nodes["server-2"]["floating"],
        json!(["10.0.0.5", "10.0.0.63", "10.0.0.64/30"])
    );
    assert_eq!(
        nodes["agent-1"]["floating"],
        json!(["10.0.0.63", "10.0.0.64/30"])
    );
}

#[test]
fn the_first_subnet_holds_the_first_server_and_only_three_clouds_have_a_module() {
    let project = on("aws", "network: {node_cidrs: [9.0.0.0/24, 10.0.0.0/24]}\n");
    project.ok(WRITE);
    assert_eq!(
        data(&project)["subnets"],
        json!(["10.0.0.0/24", "9.0.0.0/24"])
    );
    assert_has(
        &on("gcp", "").refused(WRITE),
        &["cozybake.yaml:2", "aws, oci or openstack"],
    );
}

#[test]
fn writing_again_keeps_edits_variables_and_state() {
    let project = on("openstack", "");
    project.write("infra/main.tf", "# mine");
    assert_has(&project.refused(WRITE), &["did not write"]);
    fs::remove_file(project.path("infra/main.tf")).unwrap();
    project.ok(WRITE);
    let theirs = [
        "infra/main.tf",
        "infra/terraform.tfvars",
        "infra/terraform.tfstate",
    ];
    theirs
        .iter()
        .for_each(|path| _ = project.write(path, "# mine"));
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml").replace("agent-1", "agent-2"),
    );
    assert_has(
        &project.ok(&format!("{WRITE} --destroy agent-1")),
        &[
            "unchanged server-1",
            "new       agent-2",
            "gone      agent-1",
        ],
    );
    assert_has(&project.messages(WRITE), &["kept infra/main.tf"]);
    assert_eq!(theirs.map(|path| project.read(path)), ["# mine"; 3]);
    assert!(data(&project)["nodes"]["agent-2"].is_object());
}
