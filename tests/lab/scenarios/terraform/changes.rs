//! What edits and variables do to a running cluster, by real plans against moto. The first state is
//! made by the module of cozybake 0.1.0.

use super::aws::{aws, changes, instance, set_variables, start_moto};
use super::{init, tofu, try_tofu};
use cozybake_lab::Lab;
use serde_json::Value;

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/terraform-0.1.0");

pub fn apply_the_released_module(lab: &Lab) {
    lab.sh(&format!(
        "cp -r {RELEASED} infra; mv infra/cozybake.yaml .; cozybake secrets new; cd infra
        for name in s1 a1 pool; do mkdir -p nodes/$name; echo '#cloud-config' >nodes/$name/user-data; done
        sha256sum *.tf cluster.json nodes/*/* >.cozybake.sha256"
    ));
    init(lab, "aws");
    start_moto(lab);
    set_variables(lab);
    lab.write("infra/sizes.auto.tfvars", "group_sizes = { pool = 2 }\n");
    tofu(lab, "apply -auto-approve");
}

/// The cloud's resources that a plan would destroy or replace.
fn losses(lab: &Lab, flags: &str) -> Vec<String> {
    let changes = changes(lab, flags);
    let lost = changes.lines().filter(|line| line.contains("delete"));
    lost.filter(|line| !line.starts_with("terraform_data."))
        .map(|line| line.replace('"', ""))
        .collect()
}

#[track_caller]
fn assert_stopped(lab: &Lab, flags: &str, reasons: &[&str]) {
    let ran = try_tofu(
        lab,
        &format!("plan {flags} 2>&1 >/dev/null | tr -s ' \\n' ' '"),
    );
    assert!(!ran.ok(), "`{flags}` gave a plan");
    for reason in reasons {
        assert!(ran.stdout.contains(reason), "{reason}: {}", ran.stdout);
    }
}

fn volume_of_s1(lab: &Lab, device: &str) -> Option<Value> {
    let s1 = instance(lab, "s1");
    let mut mappings = s1["BlockDeviceMappings"].as_array().unwrap().iter();
    let found = mappings.find(|mapping| mapping["DeviceName"] == device)?;
    Some(found["Ebs"]["VolumeId"].clone())
}

#[test]
fn slow_only_what_the_user_names_is_destroyed() {
    let lab = Lab::new();
    apply_the_released_module(&lab);
    let second_volume = volume_of_s1(&lab, "/dev/sdg").unwrap();

    lab.sh("sed -i 's|10.0.0.0/24|10.0.0.0/16|' cozybake.yaml
        echo '  - {name: a2, role: agent, ip: 10.0.1.20}' >>cozybake.yaml; cozybake terraform -o infra");
    assert_eq!(losses(&lab, ""), [""; 0]);
    tofu(&lab, "apply plan");
    assert_eq!(instance(&lab, "a2")["PrivateIpAddress"], "10.0.1.20");

    // A group that has grown is guarded at its new size.
    lab.write("infra/sizes.auto.tfvars", "group_sizes = { pool = 3 }\n");
    tofu(&lab, "apply -auto-approve -target terraform_data.seat");
    let zones = aws(&lab, "ec2 describe-availability-zones --query *[].ZoneName");
    let s1 = instance(&lab, "s1");
    let mut zones = zones.as_array().unwrap().iter();
    let other_zone = zones
        .find(|zone| **zone != s1["Placement"]["AvailabilityZone"])
        .unwrap();
    let slips = format!("-var zone={other_zone} -var 'group_sizes={{pool=2}}'");
    assert_stopped(&lab, &slips, &["change of `zone`", "smaller `group_sizes`"]);
    assert!(
        losses(&lab, &format!("-destroy {slips}")).contains(&"aws_instance.this[s1] delete".into())
    );

    let other_subnet = &instance(&lab, "a2")["SubnetId"];
    let elsewhere =
        |name: &str| format!("-var 'overrides={{{name}={{subnet_id={other_subnet}}}}}'");
    assert_stopped(&lab, &elsewhere("pool"), &["Moving pool to another subnet"]);
    assert_stopped(
        &lab,
        "-var machine_type=m7g.2xlarge",
        &["architecture would destroy"],
    );
    assert_stopped(
        &lab,
        &format!("-var subnet_id={other_subnet}"),
        &["Moving s1 to another subnet", "removing `subnet_id`"],
    );
    let on_purpose = format!(
        "{} -replace 'aws_instance.this[\"a1\"]' -var 'group_sizes={{pool=2}}' -replace 'terraform_data.seat[\"pool_3\"]' \
         -var machine_type=m6i.4xlarge",
        elsewhere("a1")
    );
    assert_eq!(
        losses(&lab, &on_purpose),
        [
            "aws_ec2_instance_state.started[a1] delete,create",
            "aws_instance.this[a1] delete,create"
        ]
    );

    lab.sh("sed -i 's|/dev/nvme1n1, /dev/nvme2n1|/dev/sdg|; s/10.0.0.20/10.0.1.21/' cozybake.yaml");
    lab.sh(
        "! cozybake terraform -o infra --destroy s1 && cozybake terraform -o infra --destroy s1,a1",
    );
    // Moto fails to grow a group whose launch template has changed.
    lab.write("infra/sizes.auto.tfvars", "group_sizes = { pool = 2 }\n");
    assert_eq!(
        losses(&lab, r#"-replace 'terraform_data.seat["pool_3"]'"#),
        [
            "aws_ebs_volume.data[s1-data-1] delete",
            "aws_ec2_instance_state.started[a1] delete,create",
            "aws_ec2_instance_state.started[s1] delete,create",
            "aws_instance.this[a1] delete,create",
            "aws_volume_attachment.data[s1-data-1] delete",
        ]
    );
    tofu(&lab, "apply plan");
    // `instance` finds only one that runs, and s1 was stopped to give up its volume.
    assert_eq!(instance(&lab, "s1")["InstanceId"], s1["InstanceId"]);
    assert_eq!(volume_of_s1(&lab, "/dev/sdf"), None);
    assert_eq!(volume_of_s1(&lab, "/dev/sdg"), Some(second_volume));
    assert_eq!(instance(&lab, "a1")["SubnetId"], *other_subnet);
}
