//! The modules, given to the real providers. For OCI and OpenStack there is no API, so OpenTofu
//! makes up their answers.

mod aws;
mod balancers;
mod changes;

use cozybake_lab::{CACHE, Lab, Ran};
use serde_json::{Value, json};

const AWS: &str = "export AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy AWS_DEFAULT_REGION=us-east-1 \
    AWS_ENDPOINT_URL=http://127.0.0.1:5555";

const CLUSTER: &str = "distro: rocky10
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/nvme1n1]}
  - {name: a1, role: agent, ip: 10.0.1.20, public_ip: 203.0.113.20}
  - {name: a2, role: agent}
agent_groups: [{name: pool, data_disks: [/dev/nvme1n1]}]
storage: {replicas: 1}
network: {node_cidrs: [10.0.0.0/24, 10.0.1.0/24]}
api: {vip: 10.0.0.5}
";

const OTHER_SUBNET: &str = r#"overrides = { a1 = { subnet_id = "other" } }"#;

/// A project with the module in `infra`.
fn project(cloud: &str, cluster: &str) -> Lab {
    let lab = Lab::new();
    lab.write("cozybake.yaml", format!("provider: {cloud}\n{cluster}"));
    lab.sh("cozybake secrets new; cozybake terraform -o infra");
    init(&lab, cloud);
    lab
}

/// Puts the provider at hand under the name that its maker publishes.
fn init(lab: &Lab, cloud: &str) {
    let maker = match cloud {
        "oci" => "oracle",
        "openstack" => "terraform-provider-openstack",
        _ => "hashicorp",
    };
    lab.sh(&format!(
        "cd {CACHE}/conda/plugins/registry.terraform.io/hashicorp/{cloud}; version=$(ls)
        folder=~/plugins/registry.opentofu.org/{maker}/{cloud}/$version; mkdir -p $folder; ln -s $PWD/$version/* $folder"
    ));
    tofu(lab, "init -plugin-dir ~/plugins");
}

#[track_caller]
fn tofu(lab: &Lab, call: &str) -> String {
    try_tofu(lab, call).success()
}

fn try_tofu(lab: &Lab, call: &str) -> Ran {
    // S3 Control puts the account's number before its host's name, so moto is reached as a proxy
    // for that.
    let control = "AWS_ENDPOINT_URL_S3_CONTROL=http://moto.test HTTP_PROXY=http://127.0.0.1:5555";
    lab.try_sh(&format!("{AWS} {control} TF_CLI_ARGS=-no-color TF_INPUT=0 PATH=$PATH:$PWD/infra; tofu -chdir=infra {call}"))
}

fn assert_valid(lab: &Lab) {
    tofu(lab, "fmt -check -diff");
    let verdict: Value = serde_json::from_str(&tofu(lab, "validate -json")).unwrap();
    assert_eq!(verdict["diagnostics"], json!([]));
}

/// As the blocks of a run in `tofu test`.
fn checks(conditions: &[&str]) -> String {
    let check = |condition: &&str| {
        format!("assert {{\ncondition = {condition}\nerror_message = \"no\"\n}}\n")
    };
    conditions.iter().map(check).collect()
}

/// Applies the module to made-up answers, with a network of its own and with the user's, and checks
/// each condition. Each of `slips` is a variable, and the resources that must stop the plan for it.
/// `rebuild` names what to replace so that a1 may move to another subnet.
fn assert_evaluates(
    lab: &Lab,
    provider: &str,
    variables: &str,
    conditions: &[&str],
    slips: &[(&str, &str)],
    rebuild: &str,
) {
    let checks = checks(conditions);
    let head = format!(
        "{provider}\nvariables {{\nadmin_cidrs = [\"198.51.100.0/24\"]\nimages = {{ rocky10 = \"image\" }}
        group_sizes = {{ pool = 2 }}\n{variables}\n}}\n"
    );
    let mut plans = String::new();
    for (index, (variable, stopping)) in slips.iter().enumerate() {
        plans += &format!(
            "run \"slip_{index}\" {{\ncommand = plan\nvariables {{\n{variable}\n}}\nexpect_failures = [{stopping}]\n}}\n"
        );
    }
    plans += &format!(
        "run \"on_purpose\" {{\ncommand = plan\nvariables {{\n{OTHER_SUBNET}\n}}\nplan_options {{\nreplace = [{rebuild}]\n}}\n}}\n"
    );
    // Each file has a state of its own.
    lab.write(
        "infra/new.tftest.hcl",
        format!("{head}run \"new_network\" {{\n{checks}}}\n{plans}"),
    );
    lab.write(
        "infra/given.tftest.hcl",
        format!("{head}run \"given_subnet\" {{\nvariables {{\nsubnet_id = \"given\"\n{OTHER_SUBNET}\n}}\n{checks}}}\n"),
    );
    let verdict = format!("{} passed, 0 failed", slips.len() + 3);
    assert!(tofu(lab, "test").contains(&verdict));
}

#[test]
fn the_openstack_module_is_valid_and_evaluates() {
    let lab = project("openstack", CLUSTER);
    assert_valid(&lab);
    let provider = r#"mock_provider "openstack" {
        mock_resource "openstack_networking_port_v2" { defaults = { all_fixed_ips = ["10.0.0.10"] } }
    }"#;
    let conditions = [
        r#"keys(openstack_compute_instance_v2.this) == ["a1", "a2", "pool_1", "pool_2", "s1"]"#,
        r#"openstack_compute_instance_v2.this["pool_2"].user_data == filebase64("nodes/pool/user-data")"#,
        r#"one(openstack_networking_port_v2.this["s1"].allowed_address_pairs).ip_address == "10.0.0.5""#,
        r#"openstack_networking_floatingip_associate_v2.this["a1"].floating_ip == "203.0.113.20""#,
        r#"[for rule in openstack_networking_secgroup_rule_v2.this : rule.remote_ip_prefix if rule.port_range_min == 22] == ["198.51.100.0/24"]"#,
        "length(openstack_compute_volume_attach_v2.data) == 3",
    ];
    let slips = [
        ("zone = \"two\"", "openstack_compute_instance_v2.this"),
        (OTHER_SUBNET, "openstack_networking_port_v2.this"),
    ];
    assert_evaluates(
        &lab,
        provider,
        "machine_type = \"large\"\nzone = \"one\"",
        &conditions,
        &slips,
        r#"openstack_networking_port_v2.this["a1"]"#,
    );
}

#[test]
fn slow_the_oci_module_is_valid_and_evaluates() {
    let lab = project("oci", CLUSTER);
    assert_valid(&lab);
    // A stand-in for the OCI CLI, which the module calls for a reserved address.
    lab.write("infra/oci", "#!/bin/sh\necho \"$@\" >oci.log\n");
    lab.sh("chmod +x infra/oci");
    let provider = r#"mock_provider "oci" {
        mock_resource "oci_objectstorage_preauthrequest" { defaults = { full_path = "https://oci.test/p/key/o/" } }
        mock_data "oci_core_public_ip" { defaults = { id = "public" } }
    }
    override_data {
        target = data.oci_core_private_ips.behind
        values = { private_ips = [{
            id = "private", availability_domain = "", cidr_prefix_length = 32, compartment_id = "", defined_tags = {},
            display_name = "", freeform_tags = {}, hostname_label = "", ip_address = "", ip_state = "",
            ipv4subnet_cidr_at_creation = "", is_primary = true, is_reserved = false, lifetime = "", route_table_id = "",
            subnet_id = "", time_created = "", vlan_id = "", vnic_id = ""
        }] }
    }"#;
    let conditions = [
        r#"keys(oci_core_instance.this) == ["a1", "a2", "pool_1", "pool_2", "s1"]"#,
        r#"strcontains(base64decode(oci_core_instance.this["s1"].metadata.user_data), "https://oci.test/p/key/o/server/s1/${filesha256("nodes/s1/payload")}")"#,
        r#"strcontains(base64decode(oci_core_instance.this["pool_2"].metadata.user_data), "/o/agent/pool/${filesha256("nodes/pool/payload")}")"#,
        r#"sort([for object in oci_objectstorage_object.payload : object.source]) == sort([for name in ["a1", "a2", "pool", "s1"] : "./nodes/${name}/payload"])"#,
        r#"oci_objectstorage_bucket.payloads.access_type == "NoPublicAccess""#,
        r#"toset([for request in oci_objectstorage_preauthrequest.payloads : request.object_name]) == toset(["server/", "agent/"])"#,
        // None lasts over three days, and the one that a new machine gets lasts over two.
        r#"alltrue([for request in oci_objectstorage_preauthrequest.payloads : timecmp(request.time_expires, timeadd(plantimestamp(), "72h")) <= 0])"#,
        r#"timecmp(oci_objectstorage_preauthrequest.payloads["server until ${local.expiry_days[2]}"].time_expires, timeadd(plantimestamp(), "47h")) > 0"#,
        r#"oci_core_instance.this["s1"].create_vnic_details[0].skip_source_dest_check"#,
        r#"oci_core_instance.this["a1"].create_vnic_details[0].private_ip == "10.0.1.20""#,
        r#"[for rule in oci_core_network_security_group_security_rule.this : rule.source if rule.description == "SSH"] == ["198.51.100.0/24"]"#,
        "length(oci_core_volume_attachment.data) == 3",
    ];
    assert_evaluates(
        &lab,
        provider,
        "compartment_id = \"compartment\"\nzone = \"AD-1\"",
        &conditions,
        &[
            (
                "zone = \"AD-2\"",
                "oci_core_instance.this, oci_core_volume.data",
            ),
            (OTHER_SUBNET, "oci_core_instance.this"),
        ],
        r#"oci_core_instance.this["a1"]"#,
    );
    assert_eq!(
        lab.sh("cat infra/oci.log"),
        "network public-ip update --public-ip-id public --private-ip-id private"
    );
}
