//! Load balancers, zones, keys and tags, each turned on over a state that has none. No packet
//! passes through a load balancer here.

use super::aws::{aws, changes, instance};
use super::changes::apply_the_released_module;
use super::{assert_valid, checks, project, tofu};
use cozybake_lab::Lab;
use serde_json::{Value, json};

const PUBLISHED: &str = "api: {endpoint: 'k8s.example.com:443'}
cozystack: {root_host: cozy.example.com, ingress: true, ingress_on_servers: true}
";

fn sorted(mut list: Value) -> Value {
    list.as_array_mut().unwrap().sort_by_key(Value::to_string);
    list
}

/// The ranges and groups that a security group admits on a port.
fn admitted(lab: &Lab, group: &Value, port: u16) -> Value {
    let rules = format!("[?!IsEgress && FromPort==`{port}`]");
    let call = format!(
        "ec2 describe-security-group-rules --filters Name=group-id,Values={group} \
         --query 'SecurityGroupRules{rules}.not_null(CidrIpv4, ReferencedGroupInfo.GroupId)'"
    );
    sorted(aws(lab, &call))
}

#[test]
fn slow_aws_gains_balancers_zones_a_key_and_tags_and_loses_nothing() {
    let lab = Lab::new();
    apply_the_released_module(&lab);
    let before = instance(&lab, "s1");
    let old_zone = &before["Placement"]["AvailabilityZone"];
    let zones = aws(&lab, "ec2 describe-availability-zones --query *[].ZoneName");
    let mut zones = zones.as_array().unwrap().clone();
    zones.retain(|zone| zone != old_zone);
    aws(&lab, "ec2 create-key-pair --key-name admin --query KeyName");

    // Two servers share the second subnet, and `zones` would put the first one elsewhere.
    lab.sh(&format!(
        "sed -i 's|10.0.0.0/24|&, 10.0.1.0/24|' cozybake.yaml; cat >>cozybake.yaml <<END
  - {{name: s2, role: server, ip: 10.0.1.10}}
  - {{name: s3, role: server, ip: 10.0.1.11}}
{PUBLISHED}END
        cozybake terraform -o infra"
    ));
    let variables = json!({
        "api_balancer": "internal", "api_balancer_skips": ["s1"], "ingress_balancer": "public",
        "zones": zones, "key_pair": "admin", "tags": {"team": "platform"},
    });
    lab.write("infra/new.auto.tfvars.json", variables.to_string());
    let planned = changes(&lab, "");
    assert!(!planned.contains("delete"), "{planned}");
    tofu(&lab, "apply plan");

    let (s1, s2) = (instance(&lab, "s1"), instance(&lab, "s2"));
    assert_eq!(s1["InstanceId"], before["InstanceId"]);
    assert_eq!(s2["KeyName"], "admin");
    let outputs: Value = serde_json::from_str(&tofu(&lab, "output -json")).unwrap();
    assert_eq!(
        outputs["zones"]["value"],
        json!({"a1": old_zone, "s1": old_zone, "s2": zones[1], "s3": zones[1]})
    );
    let tagged = "ec2 describe-tags --filters Name=key,Values=team --query Tags[].ResourceId";
    let tagged = aws(&lab, tagged);
    let disks = s1["BlockDeviceMappings"].as_array().unwrap().iter();
    let volumes = disks.map(|disk| &disk["Ebs"]["VolumeId"]);
    for id in volumes.chain([&s1["InstanceId"], &s1["SubnetId"], &s1["VpcId"]]) {
        assert!(tagged.as_array().unwrap().contains(id), "{id}");
    }

    let groups = &outputs["security_groups"]["value"];
    let all = aws(&lab, "elbv2 describe-load-balancers --query LoadBalancers");
    let servers = ["10.0.0.10", "10.0.1.10", "10.0.1.11"];
    let expected = [
        (
            "api",
            "k8s.example.com",
            "internal",
            "198.51.100.0/24",
            "servers",
            &[(443, 6443)][..],
            &servers[1..],
        ),
        (
            "ingress",
            "*.cozy.example.com",
            "internet-facing",
            "0.0.0.0/0",
            "nodes",
            &[(80, 80), (443, 443)],
            &servers,
        ),
    ];
    for (name, host, scheme, range, behind, ports, targets) in expected {
        let record = &outputs["dns_records"]["value"][name];
        let mut all = all.as_array().unwrap().iter();
        let balancer = all.find(|one| one["DNSName"] == record["value"]).unwrap();
        assert_eq!(record["name"], host);
        // The provider leaves out AWS's default, and moto does not fill it in.
        let found = balancer["Scheme"].as_str().unwrap_or("internet-facing");
        assert_eq!(found, scheme);
        assert_eq!(balancer["AvailabilityZones"].as_array().unwrap().len(), 2);
        let (arn, own) = (&balancer["LoadBalancerArn"], &balancer["SecurityGroups"][0]);
        let listeners = aws(
            &lab,
            &format!("elbv2 describe-listeners --load-balancer-arn {arn}"),
        );
        let listeners = listeners["Listeners"].as_array().unwrap();
        assert_eq!(listeners.len(), ports.len());
        for (port, node_port) in ports {
            let listener = listeners.iter().find(|one| one["Port"] == *port).unwrap();
            let group = &listener["DefaultActions"][0]["TargetGroupArn"];
            let ask = |call: &str| aws(&lab, &format!("elbv2 {call} --target-group-arn {group}"));
            let found = ask("describe-target-health --query '*[].Target.[Id,Port]'");
            let wanted = targets.iter().map(|ip| json!([ip, node_port]));
            assert_eq!(sorted(found), Value::from_iter(wanted));
            let attributes = ask("describe-target-group-attributes --query Attributes");
            let hairpin = json!({"Key": "preserve_client_ip.enabled", "Value": "false"});
            assert!(attributes.as_array().unwrap().contains(&hairpin));
            assert_eq!(admitted(&lab, own, *port), json!([range, groups["nodes"]]));
            let at_nodes = admitted(&lab, &groups[behind], *node_port);
            assert!(at_nodes.as_array().unwrap().contains(own), "{at_nodes}");
        }
    }

    // A rebuilt server keeps its volumes, and neither it nor other zones move a load balancer.
    let later = changes(
        &lab,
        "-replace 'aws_instance.this[\"s1\"]' -var 'api_balancer_skips=[]' -var 'zones=[]' -var key_pair=other",
    );
    let of_note = ["aws_lb", "aws_subnet", "aws_ebs_volume"];
    let later: Vec<_> = later
        .lines()
        .filter(|line| {
            of_note.iter().any(|kind| line.starts_with(kind))
                || line.starts_with("aws_instance") && line.contains("delete")
        })
        .collect();
    assert_eq!(
        later,
        [
            r#"aws_instance.this["s1"] delete,create"#,
            r#"aws_lb_target_group_attachment.balancer["api-443 to s1"] create"#,
        ]
    );
}

const NODES: &str = "distro: rocky10
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/vdb]}
  - {name: s2, role: server, ip: 10.0.1.10}
  - {name: s3, role: server, ip: 10.0.1.11}
agent_groups: [{name: pool}]
storage: {replicas: 1}
";

/// Gives made-up answers to the runs, which share one state.
fn assert_runs(lab: &Lab, head: &str, runs: &[String]) {
    let variables = "admin_cidrs = [\"198.51.100.0/24\"]\nimages = { rocky10 = \"image\" }\n";
    lab.write("infra/terraform.tfvars", variables);
    let mut text = format!("{head}\n");
    for (index, run) in runs.iter().enumerate() {
        text += &format!("run \"step_{index}\" {{\n{run}}}\n");
    }
    lab.write("infra/balancers.tftest.hcl", text);
    assert!(tofu(lab, "test").contains(&format!("{} passed, 0 failed", runs.len())));
}

fn applies(variables: &str, conditions: &[&str]) -> String {
    format!("variables {{\n{variables}\n}}\n{}", checks(conditions))
}

fn is_stopped(variables: &str, by: &str) -> String {
    format!("command = plan\nvariables {{\n{variables}\n}}\nexpect_failures = [{by}]\n")
}

#[test]
fn slow_oci_gains_balancers_a_key_and_tags() {
    let lab = project("oci", &format!("engine: kubeadm\n{NODES}{PUBLISHED}"));
    assert_valid(&lab);
    let head = r#"mock_provider "oci" {
        mock_data "oci_identity_availability_domains" { defaults = { availability_domains = [
            { name = "AD-2", id = "", compartment_id = "" }, { name = "AD-1", id = "", compartment_id = "" }
        ] } }
        mock_resource "oci_network_load_balancer_network_load_balancer" { defaults = { ip_addresses = [
            { ip_address = "203.0.113.5", is_public = true, ip_version = "IPV4", reserved_ip = [] },
            { ip_address = "10.0.0.77", is_public = false, ip_version = "IPV4", reserved_ip = [] }
        ] } }
    }
    variables { compartment_id = "compartment" }"#;
    let all_on = r#"api_balancer = "internal"
        ingress_balancer = "public"
        ssh_public_key = "ssh-ed25519 AAAA"
        tags = { team = "platform" }
        group_sizes = { pool = 2 }"#;
    let runs = [
        applies(
            "",
            &[
                r#"output.zones == { s1 = "AD-1", s2 = "AD-2", s3 = "AD-2", pool_1 = "AD-1" }"#,
                "length(oci_network_load_balancer_network_load_balancer.balancer) == 0",
            ],
        ),
        is_stopped(
            r#"zones = ["AD-2", "AD-1"]"#,
            "oci_core_instance.this, oci_core_volume.data",
        ),
        is_stopped(r#"api_balancer = "public""#, "output.dns_records"),
        applies(
            all_on,
            &[
                r#"output.dns_records.api == { name = "k8s.example.com", type = "A", value = "10.0.0.77" }"#,
                r#"output.dns_records.ingress.value == "203.0.113.5""#,
                r#"oci_network_load_balancer_network_load_balancer.balancer["api"].is_private"#,
                r#"oci_network_load_balancer_listener.balancer["api-443"].port == 443"#,
                r#"[for one in oci_network_load_balancer_backend.balancer : "${one.ip_address}:${one.port}" if one.backend_set_name == "api-443"] == ["10.0.0.10:6443", "10.0.1.10:6443", "10.0.1.11:6443"]"#,
                "!anytrue([for set in oci_network_load_balancer_backend_set.balancer : set.is_preserve_source])",
                r#"[for key, rule in oci_core_network_security_group_security_rule.to_balancer : rule.source if startswith(key, "api")] == ["198.51.100.0/24", oci_core_network_security_group.this["nodes"].id]"#,
                // Another key in its metadata would replace an instance.
                r#"keys(oci_core_instance.this["s1"].metadata) == tolist(["user_data"])"#,
                r#"oci_core_instance.this["pool_2"].metadata.ssh_authorized_keys == "ssh-ed25519 AAAA""#,
                r#"oci_core_volume.data["s1-data-1"].freeform_tags.team == "platform""#,
            ],
        ),
    ];
    assert_runs(&lab, head, &runs);
}

#[test]
fn slow_openstack_gains_balancers_a_key_and_tags() {
    let lab = project("openstack", &format!("engine: rke2\n{NODES}{PUBLISHED}"));
    assert_valid(&lab);
    let head = r#"mock_provider "openstack" {
        mock_resource "openstack_networking_port_v2" { defaults = { all_fixed_ips = ["10.0.0.10"] } }
        mock_resource "openstack_lb_loadbalancer_v2" { defaults = { vip_address = "10.0.0.77" } }
        mock_data "openstack_networking_subnet_v2" { defaults = { cidr = "10.0.0.0/23" } }
    }
    variables {
        machine_type = "large"
        zones = ["one", "two"]
    }"#;
    let all_on = r#"api_balancer = "public"
        ingress_balancer = "internal"
        egress_cidrs = ["203.0.113.1/32"]
        ingress_cidrs = ["10.0.0.0/24"]
        key_pair = "admin"
        tags = { team = "platform" }
        group_sizes = { pool = 2 }"#;
    let runs = [
        applies(
            "",
            &[r#"output.zones == { s1 = "one", s2 = "two", s3 = "two", pool_1 = "one" }"#],
        ),
        is_stopped(
            r#"zones = ["two", "one"]"#,
            "openstack_compute_instance_v2.this",
        ),
        is_stopped(r#"api_balancer = "yes""#, "var.api_balancer"),
        is_stopped(r#"api_balancer_skips = ["pool"]"#, "output.dns_records"),
        applies(
            all_on,
            &[
                r#"output.dns_records.api.value == openstack_networking_floatingip_v2.balancer["api"].address"#,
                r#"output.dns_records.ingress == { name = "*.cozy.example.com", type = "A", value = "10.0.0.77" }"#,
                r#"join(" ", openstack_lb_listener_v2.balancer["api-443"].allowed_cidrs) == "10.0.0.0/24 10.0.1.0/24 198.51.100.0/24 203.0.113.1/32""#,
                r#"join(" ", openstack_lb_listener_v2.balancer["api-9345"].allowed_cidrs) == "10.0.0.0/24 10.0.1.0/24 203.0.113.1/32""#,
                r#"join(" ", openstack_lb_listener_v2.balancer["ingress-80"].allowed_cidrs) == "10.0.0.0/24 10.0.1.0/24""#,
                r#"openstack_lb_member_v2.balancer["api-443 to s2"].protocol_port == 6443"#,
                r#"[for rule in openstack_networking_secgroup_rule_v2.from_balancer : rule.remote_ip_prefix if rule.port_range_min == 80] == ["10.0.1.0/24"]"#,
                // Another key pair would replace an instance.
                r#"openstack_compute_instance_v2.this["s1"].key_pair == null"#,
                r#"openstack_compute_instance_v2.this["pool_2"].key_pair == "admin""#,
                r#"one(openstack_compute_instance_v2.this["s1"].tags) == "team=platform""#,
            ],
        ),
    ];
    assert_runs(&lab, head, &runs);

    let in_given_subnet = applies(
        "subnet_id = \"given\"\napi_balancer = \"internal\"",
        &[
            r#"join(" ", openstack_lb_listener_v2.balancer["api-443"].allowed_cidrs) == "10.0.0.0/23 198.51.100.0/24""#,
        ],
    );
    assert_runs(&lab, head, &[in_given_subnet]);

    lab.write(
        "cozybake.yaml",
        format!("provider: openstack\nengine: rke2\n{NODES}"),
    );
    lab.sh("cozybake terraform -o infra");
    let with_nothing_behind = ["api", "ingress"].map(|name| {
        is_stopped(
            &format!("{name}_balancer = \"internal\""),
            "output.dns_records",
        )
    });
    assert_runs(&lab, head, &with_nothing_behind);
}
