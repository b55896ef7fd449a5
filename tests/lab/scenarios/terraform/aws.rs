//! The AWS module and launch commands, applied to moto, which stands in for AWS.

use super::{AWS, CLUSTER, assert_valid, project, tofu};
use base64::prelude::{BASE64_STANDARD, Engine};
use cozybake_lab::Lab;
use serde_json::{Value, json};

pub fn start_moto(lab: &Lab) {
    lab.spawn("moto", "exec moto_server --host 127.0.0.1 --port 5555");
    lab.wait_until("curl --silent --fail http://127.0.0.1:5555/moto-api/");
}

#[track_caller]
pub fn aws(lab: &Lab, call: &str) -> Value {
    serde_json::from_str(&lab.sh(&format!("{AWS}; aws {call}"))).unwrap()
}

pub fn instance(lab: &Lab, name: &str) -> Value {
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
    aws(&lab, "ec2 create-key-pair --key-name admin --query KeyName");
    lab.sh(&format!(
        "{AWS} IMAGE={image} KEY_NAME=admin TYPE=m6i.2xlarge SUBNET={subnet} SECURITY_GROUP={group} ROOT_DEVICE=/dev/sda1\n{commands}"
    ));
    for (name, ip) in [("s1", "10.0.0.10"), ("a1", "10.0.0.20")] {
        assert!(user_data(&lab, name) == rendered(&lab, name), "{name}");
        let instance = instance(&lab, name);
        assert_eq!(instance["PrivateIpAddress"], ip);
        assert_eq!(instance["KeyName"], "admin");
        assert_eq!(instance["SecurityGroups"][0]["GroupId"], *group);
    }
    let attached = format!(
        "ec2 describe-volumes --filters Name=attachment.instance-id,Values={} \
         --query 'Volumes[].[Attachments[0].Device, Size] | sort_by(@, &[0])[-1]'",
        instance(&lab, "s1")["InstanceId"]
    );
    assert_eq!(aws(&lab, &attached), json!(["/dev/sdf", 256]));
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
    set_variables(&lab);
    lab
}

pub fn set_variables(lab: &Lab) {
    let image = aws(lab, "ec2 describe-images --query Images[0].ImageId");
    lab.write(
        "infra/terraform.tfvars",
        format!("admin_cidrs = [\"198.51.100.0/24\"]\nimages = {{ rocky10 = {image} }}\n"),
    );
}

/// A line for each resource that a plan would change.
pub fn changes(lab: &Lab, flags: &str) -> String {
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
    // Unasked, the two subnets are in two zones.
    let zones =
        [&s1, &instance(&lab, "a1")].map(|one| one["Placement"]["AvailabilityZone"].clone());
    assert_eq!(zones, ["us-east-1a", "us-east-1b"]);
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
    let expected = [
        r#"aws_autoscaling_group.group["pool"] update"#,
        r#"aws_ec2_instance_state.started["a3"] create"#,
        r#"aws_instance.this["a3"] create"#,
        r#"aws_launch_template.group["pool"] update"#,
        r#"terraform_data.architecture["a3"] create"#,
        r#"terraform_data.slots["a3"] create"#,
    ];
    assert_eq!(changes(&lab, ""), expected.join("\n"));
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
    lab.sh("cmp object infra/nodes/s1/payload; ! gzip -dc user-data | grep -e 'PRIVATE KEY' -e /etc/rancher");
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
    let (agent, server) = (&own_role["Role"]["Arn"], &aws(&lab, &server_role)[0]);
    let objects = |role: &str| format!("arn:aws:s3:::{bucket}/{role}/*");
    let expected = [
        json!({"Effect": "Allow", "Principal": {"AWS": agent}, "Action": "s3:GetObject", "Resource": objects("agent")}),
        json!({"Effect": "Allow", "Principal": {"AWS": server}, "Action": "s3:GetObject", "Resource": objects("server")}),
        json!({"Effect": "Deny", "Principal": {"AWS": agent}, "Action": "s3:*", "NotResource": objects("agent")}),
    ];
    assert_eq!(policy["Statement"], json!(expected));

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
