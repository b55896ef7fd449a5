//! No edit of the cluster file loses an instance or a volume unless the user names its node.

use std::fs;

use serde_json::json;

use super::{WRITE, data};
use crate::common::{Project, assert_has};

const CLOUDS: [&str; 3] = ["aws", "oci", "openstack"];
const CLUSTER: &str = "name: prod
distro: rocky10
storage: {replicas: 1}
network: {node_cidrs: [10.0.0.0/24]}
agent_groups: [{name: pool, data_disks: [/dev/vdx]}]
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/vdb, /dev/vdc]}
  - {name: a1, role: agent, ip: 10.0.0.20}
  - {name: a2, role: agent}
";

fn written(cloud: &str) -> Project {
    let project = Project::new(&format!("provider: {cloud}\n{CLUSTER}"));
    project.ok(WRITE);
    project
}

#[track_caller]
fn edit(project: &Project, old: &str, new: &str) {
    let text = project.read("cozybake.yaml");
    assert_has(&text, &[old]);
    project.write("cozybake.yaml", text.replace(old, new));
}

fn add_agent(project: &Project, name: &str, ip: &str) {
    let line = format!("  - {{name: {name}, role: agent, ip: {ip}}}\n");
    project.write("cozybake.yaml", project.read("cozybake.yaml") + &line);
}

#[test]
fn each_loss_is_refused_until_its_node_is_named() {
    let cases = [
        ("name: a1", "name: b1", "a1", "its instance"),
        ("name: s1", "name: first", "s1", "s1-data-1, s1-data-2"),
        ("  - {name: a2, role: agent}\n", "", "a2", "its instance"),
        ("10.0.0.20", "10.0.0.21", "a1", "10.0.0.21"),
        (
            "a2, role: agent",
            "a2, role: agent, ip: 10.0.0.9",
            "a2",
            "unless",
        ),
        ("/dev/vdb, ", "", "s1", "s1-data-1 (/dev/vdb)"),
        (
            "vdb, /dev/vdc",
            "vdc, /dev/vdd",
            "s1",
            "s1-data-1 (/dev/vdb)",
        ),
        ("name: pool", "name: batch", "pool", "its instances"),
    ];
    for cloud in CLOUDS {
        for (old, new, name, what) in cases {
            let project = written(cloud);
            edit(&project, old, new);
            assert_has(
                &project.refused(WRITE),
                &[what, &format!("--destroy {name}")],
            );
            assert_has(
                &project.messages(&format!("{WRITE} --destroy {}", name.to_uppercase())),
                &["the next `apply`", what],
            );
        }
    }
}

#[test]
fn consent_covers_only_the_named_node_and_only_once() {
    let project = written("oci");
    edit(&project, "name: a", "name: b");
    let said = project.refused(&format!("{WRITE} --destroy a1"));
    assert!(said.contains("--destroy a2") && !said.contains("--destroy a1"));
    let both = format!("{WRITE} --destroy a1 --destroy a2");
    project.ok(&both);
    assert_has(&project.refused(&both), &["nothing of `a1`"]);
    project.ok(WRITE);
}

#[test]
fn a_node_that_becomes_a_group_is_gone() {
    let project = written("aws");
    edit(&project, "  - {name: a2, role: agent}\n", "");
    edit(&project, "agent_groups: [", "agent_groups: [{name: a2}, ");
    assert_has(&project.refused(WRITE), &["--destroy a2"]);
}

#[test]
fn only_an_autoscaling_group_keeps_the_volumes_that_its_entry_drops() {
    for cloud in CLOUDS {
        let project = written(cloud);
        edit(&project, "[/dev/vdx]", "[]");
        if cloud == "aws" {
            project.ok(WRITE);
        } else {
            assert_has(&project.refused(WRITE), &["--destroy pool"]);
        }
    }
}

#[test]
fn a_volume_follows_its_disk() {
    for cloud in CLOUDS {
        let project = written(cloud);
        let slots_after = |old: &str, new: &str, flags: &str| {
            edit(&project, old, new);
            project.ok(&format!("{WRITE} {flags}"));
            data(&project)["nodes"]["s1"]["data_disks"].take()
        };
        assert_eq!(
            slots_after("vdb, /dev/vdc", "vdd, /dev/vdc, /dev/vdb", ""),
            json!(["/dev/vdb", "/dev/vdc", "/dev/vdd"])
        );
        assert_eq!(
            slots_after("vdd, /dev/vdc, /dev/vdb", "vdc, /dev/vdd", "--destroy s1"),
            json!([null, "/dev/vdc", "/dev/vdd"])
        );
        // Another name in the same place is the same disk.
        assert_eq!(
            slots_after("vdc,", "vde,", ""),
            json!([null, "/dev/vde", "/dev/vdd"])
        );
    }
}

#[test]
fn on_aws_a_disks_name_is_where_its_volume_is_attached() {
    let project = written("aws");
    edit(&project, "vdb, /dev/vdc", "sdi, /dev/sdg, /dev/sdf");
    project.ok(WRITE);
    assert_eq!(
        data(&project)["nodes"]["s1"]["data_disks"],
        json!(["/dev/sdf", "/dev/sdg", null, "/dev/sdi"])
    );
    edit(&project, "sdi", "sdh");
    assert_has(&project.refused(WRITE), &["s1-data-4 (/dev/sdi)"]);

    let project = written("aws");
    edit(&project, "/dev/vdc", "/dev/vdc, /dev/sdf");
    assert_has(&project.refused(WRITE), &["/dev/sdf", "/dev/vdb"]);
}

#[test]
fn a_wider_range_keeps_each_subnet_and_adds_those_that_nodes_need() {
    for cloud in CLOUDS {
        let project = written(cloud);
        edit(&project, "10.0.0.0/24", "10.0.0.0/16, 9.0.0.0/24");
        add_agent(&project, "near", "10.0.1.20");
        add_agent(&project, "far", "10.0.200.20");
        for _ in 0..2 {
            project.ok(WRITE);
            let data = data(&project);
            assert_eq!(
                data["subnets"],
                json!(["10.0.0.0/24", "9.0.0.0/24", "10.0.1.0/24", "10.0.128.0/17"])
            );
            assert_eq!(
                ["s1", "a2", "near"].map(|name| &data["nodes"][name]["subnet"]),
                ["10.0.0.0/24", "10.0.0.0/24", "10.0.1.0/24"]
            );
        }
    }
}

#[test]
fn a_subnet_that_is_cut_from_a_wider_range_has_reserved_addresses_too() {
    let project = written("aws");
    edit(&project, "10.0.0.0/24", "10.0.0.0/16");
    add_agent(&project, "low", "10.0.1.2");
    assert_has(
        &project.messages(WRITE),
        &["keeps 10.0.1.2 for itself in the module's subnet 10.0.1.0/24"],
    );
}

#[test]
fn a_narrower_range_or_another_first_server_moves_nothing() {
    let project = written("aws");
    edit(&project, "10.0.0.0/24", "10.0.0.0/25, 9.0.0.0/24");
    edit(
        &project,
        "nodes:\n",
        "nodes:\n  - {name: s0, role: server, ip: 9.0.0.10}\n",
    );
    assert_has(
        &project.messages(WRITE),
        &["`a2` may get any address of its subnet 10.0.0.0/24"],
    );
    let data = data(&project);
    assert_eq!(data["subnets"], json!(["10.0.0.0/24", "9.0.0.0/24"]));
    assert_eq!(data["groups"]["pool"]["subnet"], "10.0.0.0/24");
}

#[test]
fn a_cluster_that_leaves_its_range_loses_every_machine_and_the_range() {
    let project = written("aws");
    edit(&project, "10.0.0.", "10.9.0.");
    assert_has(
        &project.refused(WRITE),
        &["--destroy s1", "--destroy a2", "--destroy pool"],
    );
    project.ok(&format!("{WRITE} --destroy s1,a1,a2,pool"));
    assert_eq!(data(&project)["subnets"], json!(["10.9.0.0/24"]));
}

#[test]
fn an_address_that_the_file_stops_naming_is_no_loss() {
    let project = written("aws");
    edit(&project, ", ip: 10.0.0.20", "");
    project.ok(WRITE);
}

#[test]
fn a_renamed_cluster_keeps_the_names_of_its_resources() {
    let project = written("aws");
    edit(&project, "name: prod", "name: live");
    assert_has(&project.messages(WRITE), &["keep the name `prod`"]);
    assert_eq!(data(&project)["name"], "prod");
}

#[test]
fn no_consent_hands_a_folder_to_another_cluster() {
    let project = written("aws");
    let other = project
        .read("cozybake.yaml")
        .replace("name: a1", "name: b1");
    project.write("other/cozybake.yaml", other);
    project.ok("secrets new -c other/cozybake.yaml");
    assert_has(
        &project.refused(&format!("{WRITE} -c other/cozybake.yaml --destroy a1")),
        &["another cluster"],
    );
}

#[test]
fn a_folder_in_use_that_has_lost_its_record_is_refused() {
    let project = written("aws");
    project.write("infra/terraform.tfstate", "{}");
    fs::remove_file(project.path("infra/cluster.json")).unwrap();
    assert_has(&project.refused(WRITE), &["cluster.json is missing"]);
    project.write("infra/cluster.json", r#"{"provider": "aws"}"#);
    assert_has(&project.refused(WRITE), &["cluster.json is damaged"]);
}
