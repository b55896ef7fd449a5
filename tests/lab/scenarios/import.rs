//! `import` reads hosts, groups and variables as `ansible-inventory` does.

use cozybake_lab::Lab;
use serde_json::{Value, json};

const INI: &str = r#"
stray
[control]
c3 ip=10.0.0.3
c[1:2]:2222   # their addresses are in host_vars
[agent:children]
racks
gpu
[racks:children]
rack_b
rack_a
[rack_a]
a[08:11] mark="inline"
[rack_b]
b-[a:c].lan
a10
[gpu]
g[0:10:5]-[1:2]
a11 mark=later
c2
[gpu:vars]
mark = "gpu"
ansible_group_priority=5
[rack_a:vars]
mark=a
[rack_b:vars]
mark=b
[all:vars]
mark=all
"#;

const YAML: &str = r#"
all:
  vars: {mark: all}
  hosts: {stray: }
  children:
    control:
      hosts:
        c3: {ip: 10.0.0.3}
        c[1:2]:2222:
    agent:
      children:
        racks:
          children:
            rack_b: {hosts: {"b-[a:c].lan": , a10: }, vars: &rack {mark: b}}
            rack_a:
              hosts:
                a[08:11]:
              vars: {<<: *rack, mark: a}
        gpu:
gpu:
  hosts: {"g[0:10:5]-[1:2]": , a11: {mark: later}, c2: }
  vars: {mark: gpu}
"#;

fn members(listing: &Value, group: &str) -> Vec<String> {
    let names = |key: &str| {
        listing[group][key]
            .as_array()
            .into_iter()
            .flatten()
            .map(|name| name.as_str().unwrap())
    };
    names("hosts")
        .map(String::from)
        .chain(names("children").flat_map(|child| members(listing, child)))
        .collect()
}

#[test]
fn hosts_groups_and_precedence_agree_with_ansible() {
    let lab = Lab::new();
    lab.write("group_vars/control/labels.yml", "mark: control");
    lab.write("host_vars/c1.yaml", "ip: 10.0.0.1");
    lab.write("host_vars/c2/address", "ip: 10.0.0.2");
    lab.write("host_vars/a09", "mark: file");
    lab.write("group_vars/all.yml", "node_labels: {mark: '{{ mark }}'}");
    for (file, text) in [("hosts", INI), ("hosts.yml", YAML)] {
        lab.write(file, text);
        let listing: Value =
            serde_json::from_str(&lab.sh(&format!("ansible-inventory -i {file} --list"))).unwrap();
        for group in [
            "agent",
            "racks",
            "rack_a",
            "rack_b",
            "gpu",
            "ungrouped",
            "all",
        ] {
            let ours = lab.sh(&format!(
                "rm -rf out; cozybake import {file} -c out/c.yaml --distro debian12 --server-group control --agent-group {group}
                 cat out/c.yaml"
            ));
            let ours: Value = serde_saphyr::from_str(&ours).unwrap();
            let row = |node: &Value| {
                json!([
                    node["name"],
                    node["role"],
                    node["ip"],
                    node["labels"]["mark"]
                ])
                .to_string()
            };
            let mut ours: Vec<_> = ours["nodes"].as_array().unwrap().iter().map(row).collect();

            let servers = members(&listing, "control");
            let row = |host: &String| {
                let (vars, role) = (
                    &listing["_meta"]["hostvars"][host],
                    if servers.contains(host) {
                        "server"
                    } else {
                        "agent"
                    },
                );
                json!([host, role, vars["ip"], vars["mark"]]).to_string()
            };
            let mut theirs: Vec<_> = servers
                .iter()
                .chain(&members(&listing, group))
                .map(row)
                .collect();
            assert_eq!(ours[..3], theirs[..3], "the servers' order in {file}");
            ours.sort();
            theirs.sort();
            theirs.dedup();
            assert_eq!(ours, theirs, "{group} in {file}");
        }
    }
}
