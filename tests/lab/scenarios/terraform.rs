//! The modules and launch commands, given to the real providers and the AWS CLI. Moto stands in for
//! AWS; for OCI and OpenStack there is no API, so OpenTofu makes up their answers.

use base64::prelude::{BASE64_STANDARD, Engine};
use cozybake_lab::{CACHE, Lab};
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

/// A project with the module in `infra`, and the providers at hand under the names that their
/// makers publish.
fn project(cloud: &str, cluster: &str) -> Lab {
    let lab = Lab::new();
    lab.write("cozybake.yaml", format!("provider: {cloud}\n{cluster}"));
    let maker = match cloud {
        "oci" => "oracle",
        "openstack" => "terraform-provider-openstack",
        _ => "hashicorp",
    };
    lab.sh(&format!(
        "cozybake secrets new; cozybake terraform -o infra
        cd {CACHE}/conda/plugins/registry.terraform.io/hashicorp/{cloud}; version=$(ls)
        folder=~/plugins/registry.opentofu.org/{maker}/{cloud}/$version; mkdir -p $folder; ln -s $PWD/$version/* $folder"
    ));
    tofu(&lab, "init -plugin-dir ~/plugins");
    lab
}

#[track_caller]
fn tofu(lab: &Lab, call: &str) -> String {
    lab.sh(&format!(
        "{AWS} TF_CLI_ARGS=-no-color TF_INPUT=0 PATH=$PATH:$PWD/infra; tofu -chdir=infra {call}"
    ))
}

fn assert_valid(lab: &Lab) {
    tofu(lab, "fmt -check -diff");
    let verdict: Value = serde_json::from_str(&tofu(lab, "validate -json")).unwrap();
    assert_eq!(verdict["diagnostics"], json!([]));
}

/// Applies the module to made-up answers, with a network of its own and with the user's, and checks
/// each condition.
fn assert_evaluates(lab: &Lab, provider: &str, variables: &str, conditions: &[&str]) {
    let check = |condition: &&str| {
        format!("assert {{\ncondition = {condition}\nerror_message = \"no\"\n}}\n")
    };
    let checks: String = conditions.iter().map(check).collect();
    lab.write(
        "infra/module.tftest.hcl",
        format!(
            "{provider}\nvariables {{\nadmin_cidrs = [\"198.51.100.0/24\"]\nimages = {{ rocky10 = \"image\" }}
            group_sizes = {{ pool = 2 }}\n{variables}\n}}
            run \"new_network\" {{\n{checks}}}
            run \"given_subnet\" {{\nvariables {{\nsubnet_id = \"given\"\noverrides = {{ a1 = {{ subnet_id = \"other\" }} }}\n}}\n{checks}}}\n"
        ),
    );
    assert!(tofu(lab, "test").contains("2 passed, 0 failed"));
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
    assert_evaluates(&lab, provider, "machine_type = \"large\"", &conditions);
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
    );
    assert_eq!(
        lab.sh("cat infra/oci.log"),
        "network public-ip update --public-ip-id public --private-ip-id private"
    );
}

fn start_moto(lab: &Lab) {
    lab.spawn("moto", "exec moto_server --host 127.0.0.1 --port 5555");
    lab.wait_until("curl --silent --fail http://127.0.0.1:5555/moto-api/");
}

#[track_caller]
fn aws(lab: &Lab, call: &str) -> Value {
    serde_json::from_str(&lab.sh(&format!("{AWS}; aws {call}"))).unwrap()
}

fn instance(lab: &Lab, name: &str) -> Value {
    let filters = format!("Name=tag:Name,Values={name} Name=instance-state-name,Values=running");
    aws(lab, &format!("ec2 describe-instances --filters {filters}"))["Reservations"][0]["Instances"]
        [0]
    .take()
}

fn user_data(lab: &Lab, name: &str) -> Vec<u8> {
    let id = &instance(lab, name)["InstanceId"];
    let answer = aws(
        lab,
        &format!("ec2 describe-instance-attribute --attribute userData --instance-id {id}"),
    );
    BASE64_STANDARD
        .decode(answer["UserData"]["Value"].as_str().unwrap())
        .unwrap()
}

fn rendered(lab: &Lab, name: &str) -> Vec<u8> {
    lab.sh(&format!("cozybake render --node {name} -o rendered"));
    std::fs::read(lab.path("rendered")).unwrap()
}

/// Settings that make the first server's file too large for text.
fn ballast() -> String {
    let mut noise = [0; 1200];
    getrandom::fill(&mut noise).unwrap();
    format!(
        "cozystack: {{values: {{ballast: {}}}}}\n",
        BASE64_STANDARD.encode(noise)
    )
}

#[test]
fn slow_the_aws_cli_hands_over_the_rendered_bytes() {
    let lab = Lab::new();
    start_moto(&lab);
    lab.write(
        "cozybake.yaml",
        format!(
            "provider: aws\n{}{}",
            CLUSTER.replace("10.0.1.20", "10.0.0.20"),
            ballast()
        ),
    );
    let commands = lab.sh("cozybake secrets new; cozybake check | sed '1,/^To launch/d'");
    assert!(
        commands.contains("fileb://out/s1/") && commands.contains("file://out/a1/"),
        "{commands}"
    );
    let vpc = &aws(&lab, "ec2 create-vpc --cidr-block 10.0.0.0/16")["Vpc"]["VpcId"];
    let subnet = &aws(
        &lab,
        &format!("ec2 create-subnet --vpc-id {vpc} --cidr-block 10.0.0.0/24"),
    )["Subnet"]["SubnetId"];
    let group = &aws(
        &lab,
        &format!("ec2 create-security-group --vpc-id {vpc} --group-name a --description a"),
    )["GroupId"];
    let image = aws(&lab, "ec2 describe-images --query Images[0].ImageId");
    lab.sh(&format!(
        "{AWS} IMAGE={image} TYPE=m6i.2xlarge SUBNET={subnet} SECURITY_GROUP={group} ROOT_DEVICE=/dev/sda1\n{commands}"
    ));
    for (name, ip) in [("s1", "10.0.0.10"), ("a1", "10.0.0.20")] {
        assert!(user_data(&lab, name) == rendered(&lab, name), "{name}");
        assert_eq!(instance(&lab, name)["PrivateIpAddress"], ip);
    }
}

/// A valid module with its variables, and moto.
fn aws_project(cluster: &str) -> Lab {
    let lab = project("aws", cluster);
    assert_valid(&lab);
    start_moto(&lab);
    aws(
        &lab,
        "ec2 allocate-address --domain vpc --address 203.0.113.20",
    );
    let image = aws(&lab, "ec2 describe-images --query Images[0].ImageId");
    lab.write(
        "infra/terraform.tfvars",
        format!("admin_cidrs = [\"198.51.100.0/24\"]\nimages = {{ rocky10 = {image} }}\n"),
    );
    lab
}

/// A line for each resource that a plan would change.
fn changes(lab: &Lab, flags: &str) -> String {
    let filter = r#".resource_changes[] | select(.change.actions != ["no-op"]) | "\(.address) \(.change.actions | join(","))""#;
    tofu(
        lab,
        &format!(
            "plan -out plan {flags} >/dev/null; tofu -chdir=infra show -json plan | jq -r '{filter}'"
        ),
    )
}

#[test]
fn slow_the_aws_module_hands_over_the_rendered_bytes_and_replaces_nothing() {
    let lab = aws_project(&format!(
        "{CLUSTER}{}payload: {{bucket: false}}\n",
        ballast()
    ));
    let applied = tofu(&lab, "apply -auto-approve");

    let first = rendered(&lab, "s1");
    assert!(first.starts_with(b"\x1f\x8b") && user_data(&lab, "s1") == first);
    assert!(
        !applied.contains(&BASE64_STANDARD.encode(&first)[..60]),
        "user-data was printed"
    );
    assert!(user_data(&lab, "a1") == rendered(&lab, "a1"));
    let template = aws(
        &lab,
        "ec2 describe-launch-template-versions --launch-template-name cozystack-pool",
    );
    let template = &template["LaunchTemplateVersions"][0]["LaunchTemplateData"];
    assert_eq!(
        template["UserData"],
        BASE64_STANDARD.encode(rendered(&lab, "pool"))
    );
    let s1 = instance(&lab, "s1");
    assert_eq!(
        (&s1["PrivateIpAddress"], &s1["SourceDestCheck"]),
        (&json!("10.0.0.10"), &json!(false))
    );
    for options in [&s1["MetadataOptions"], &template["MetadataOptions"]] {
        assert_eq!(
            (&options["HttpTokens"], &options["HttpPutResponseHopLimit"]),
            (&json!("required"), &json!(1))
        );
    }
    let open = "ec2 describe-security-groups --query 'SecurityGroups[].IpPermissions[?IpRanges][].[FromPort, IpRanges[0].CidrIp]'";
    let mut open = aws(&lab, open).as_array().unwrap().clone();
    open.sort_by_key(|rule| rule[0].as_i64());
    assert_eq!(
        json!(open),
        json!([
            [22, "198.51.100.0/24"],
            [80, "0.0.0.0/0"],
            [443, "0.0.0.0/0"],
            [6443, "198.51.100.0/24"]
        ])
    );
    // AWS lists the groups of the first interface as the instance's own; moto has to be told.
    for name in ["s1", "a1", "a2"] {
        let instance = instance(&lab, name);
        let groups = instance["NetworkInterfaces"][0]["Groups"]
            .as_array()
            .unwrap()
            .iter();
        let groups: String = groups
            .map(|group| format!(" {}", group["GroupId"]))
            .collect();
        lab.sh(&format!(
            "{AWS}; aws ec2 modify-instance-attribute --instance-id {} --groups{groups}",
            instance["InstanceId"]
        ));
    }
    tofu(&lab, "plan -detailed-exitcode");

    // Every file changes, and a node is added.
    lab.sh(
        "echo 'k3s: {max_pods: 99}' >>cozybake.yaml; sed -i '/name: a2/a\\  - {name: a3, role: agent}' cozybake.yaml",
    );
    assert!(
        lab.sh("cozybake terraform -o infra")
            .contains("changed   s1")
    );
    let expected = "aws_autoscaling_group.group[\"pool\"] update\naws_instance.this[\"a3\"] create\naws_launch_template.group[\"pool\"] update";
    assert_eq!(changes(&lab, ""), expected);
    let rebuild = changes(&lab, "-replace 'aws_instance.this[\"s1\"]'");
    assert!(
        rebuild.contains("aws_instance.this[\"s1\"] delete,create")
            && !rebuild.contains("aws_ebs_volume"),
        "{rebuild}"
    );

    lab.sh("sed -i 's/bucket: false/bucket: true/' cozybake.yaml; cozybake terraform -o infra");
    let turned_on = changes(&lab, "");
    assert!(
        turned_on.contains("aws_s3_bucket.payloads create") && !turned_on.contains("delete"),
        "{turned_on}"
    );
}

/// The object that a loader's user-data names, if its bytes have the digest that the loader
/// expects.
fn payload_behind(lab: &Lab, user_data: &[u8]) -> String {
    lab.write("user-data", user_data);
    lab.sh(&format!(
        "{AWS}; eval \"$(gzip -dcf user-data | grep -E '^ *PAYLOAD_')\"
        aws s3 cp --quiet $PAYLOAD_URL object; sha256sum --quiet --check <<<\"$PAYLOAD_SHA256  object\"
        echo $PAYLOAD_URL"
    ))
}

#[test]
fn slow_the_aws_module_keeps_payloads_in_a_private_bucket() {
    let lab = aws_project(CLUSTER);
    // Enough of the user's own for the module to compress the user-data.
    lab.sh(
        r#"echo "write_files: [{path: /own, content: $(yes own | head -n 5000 | xargs)}]" >own.yaml
        echo 'cloud_config: [own.yaml]' >>cozybake.yaml; cozybake terraform -o infra"#,
    );
    let trust = r#"{"Version": "2012-10-17", "Statement": []}"#;
    let own_role = aws(
        &lab,
        &format!("iam create-role --role-name own --assume-role-policy-document '{trust}'"),
    );
    aws(
        &lab,
        "iam create-instance-profile --instance-profile-name own",
    );
    lab.sh(&format!(
        "{AWS}; aws iam add-role-to-instance-profile --instance-profile-name own --role-name own"
    ));
    lab.write(
        "infra/own.auto.tfvars",
        "instance_profiles = { agent = \"own\" }\n",
    );
    tofu(&lab, "apply -auto-approve");

    let first = user_data(&lab, "s1");
    assert!(first.starts_with(b"\x1f\x8b"));
    let url = payload_behind(&lab, &first);
    lab.sh(
        "cmp object infra/nodes/s1/payload; ! gzip -dc user-data | grep -e 'PRIVATE KEY' -e token:",
    );
    let (bucket, key) = url.strip_prefix("s3://").unwrap().split_once('/').unwrap();
    let template = aws(
        &lab,
        "ec2 describe-launch-template-versions --launch-template-name cozystack-pool",
    );
    let template = &template["LaunchTemplateVersions"][0]["LaunchTemplateData"];
    let for_group = BASE64_STANDARD
        .decode(template["UserData"].as_str().unwrap())
        .unwrap();
    assert!(payload_behind(&lab, &for_group).contains("/agent/pool/"));
    assert_eq!(template["IamInstanceProfile"]["Name"], "own");

    assert_eq!(
        aws(
            &lab,
            &format!("s3api head-object --bucket {bucket} --key {key}")
        )["ServerSideEncryption"],
        "AES256"
    );
    let blocks = aws(
        &lab,
        &format!("s3api get-public-access-block --bucket {bucket} --query *.*[]"),
    );
    assert_eq!(blocks, json!([true, true, true, true]));
    // Moto does not judge a policy by its principals, so it is read here.
    let profile = instance(&lab, "s1")["IamInstanceProfile"]["Arn"].take();
    let profile = profile.as_str().unwrap().rsplit('/').next().unwrap();
    let server_role = format!(
        "iam get-instance-profile --instance-profile-name {profile} --query *.Roles[0].Arn"
    );
    let policy = aws(
        &lab,
        &format!("s3api get-bucket-policy --bucket {bucket} --query Policy --output text"),
    );
    let allowed = policy["Statement"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|rule| rule["Effect"] == "Allow");
    assert_eq!(
        allowed
            .map(|rule| json!([rule["Principal"]["AWS"], rule["Action"], rule["Resource"]]))
            .collect::<Vec<_>>(),
        [
            json!([
                own_role["Role"]["Arn"],
                "s3:GetObject",
                format!("arn:aws:s3:::{bucket}/agent/*")
            ]),
            json!([
                aws(&lab, &server_role)[0],
                "s3:GetObject",
                format!("arn:aws:s3:::{bucket}/server/*")
            ]),
        ]
    );

    // Every payload changes twice, so that some are superseded before they are uploaded.
    lab.sh(
        "echo 'k3s: {max_pods: 98}' >>cozybake.yaml; cozybake terraform -o infra
        sed -i 's/max_pods: 98/max_pods: 99/' cozybake.yaml; cozybake terraform -o infra",
    );
    let planned = changes(&lab, "");
    assert!(
        planned.contains("aws_s3_object.payload") && !planned.contains("delete"),
        "{planned}"
    );
    tofu(&lab, "apply -auto-approve -target aws_s3_object.payload");
    assert_eq!(payload_behind(&lab, &first), url);
    assert!(!changes(&lab, "").contains("aws_s3_"));
}
