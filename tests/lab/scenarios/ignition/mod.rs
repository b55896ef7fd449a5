//! The real Ignition judges and applies our configs. The trees are Debian's, made to look like each
//! distro.

use cozybake_lab::{Guest, Lab, lab_file};

const NODES: &str = "nodes:
  - {name: s1, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:10'}
  - {name: s2, role: server, ip: 10.0.0.11, network: {ethernets: {eth0: {addresses: [10.0.0.11/24]}}}}
  - {name: s3, role: server, ip: 10.0.0.12, mac: '52:54:00:00:00:12'}
agent_groups: [{name: workers}]";
const OWN_CONFIG: &str = r#"{"ignition": {"version": "3.2.0"}, "storage": {"files": [
    {"path": "/etc/own", "mode": 384, "contents": {"source": "data:,100%25%20%22own%22"}},
    {"path": "/etc/note", "append": [{"source": "data:,%23%20appended"}]}]}}"#;

fn apply(config: &str, root: &str) -> String {
    format!(
        "{} {config} {root}",
        lab_file("scenarios/ignition/apply").display()
    )
}

fn key() -> String {
    std::fs::read_to_string(lab_file("../fixtures/ed25519.pub"))
        .unwrap()
        .trim()
        .into()
}

/// With this file, a first server fits OCI only if its whole config is compressed.
fn write_filler(lab: &Lab) {
    lab.write("filler", "x".repeat(5000));
}

#[test]
fn every_output_passes_ignition_validate() {
    let lab = Lab::new();
    lab.write("own.ign", OWN_CONFIG);
    write_filler(&lab);
    for distro in ["flatcar", "fcos", "microos"] {
        lab.sh(&format!(
            "mkdir {distro}; cd {distro}; cozybake render --distro {distro} -o one-line.ign"
        ));
        for provider in ["metal", "oci"] {
            let more = format!(
                "ignition: [own.ign]\nnetwork: {{prefix: 24}}\nssh_authorized_keys: [{}]
host: {{files: [{{path: /etc/filler, source: filler}}]}}",
                key()
            );
            lab.cluster(&format!(
                "distro: {distro}\nprovider: {provider}\n{more}\n{NODES}"
            ));
            lab.sh(&format!("cozybake render --all -o {distro}/{provider}"));
        }
        lab.sh(&format!(
            "cd {distro}; cozybake render --distro {distro} --provider aws -o aws.ign"
        ));
    }
    // The validator does not look inside `config.replace`.
    let said = lab.sh(r#"for file in $(find flatcar fcos microos -name '*.ign'); do
            ignition-validate "$file" 2>&1 && echo valid
            jq -r '.ignition.config.replace.source // empty' "$file" | cut -d, -f2 | base64 -d >inner.gz
            [ ! -s inner.gz ] || { gunzip <inner.gz | ignition-validate - 2>&1 && echo inner; }
        done"#);
    assert_eq!(said.lines().filter(|line| *line == "valid").count(), 30);
    assert!(
        said.contains("inner") && said.lines().all(|line| ["valid", "inner"].contains(&line)),
        "{said}"
    );
}

#[test]
fn every_form_gives_ignition_the_same_tree_with_text_intact() {
    let lab = Lab::new();
    lab.write("own.ign", OWN_CONFIG);
    lab.write(
        "text",
        (1..=127)
            .map(char::from)
            .chain("%41 ünï ?".chars())
            .collect::<String>(),
    );
    lab.write("binary", (0..=255).collect::<Vec<u8>>());
    write_filler(&lab);
    let files = "host: {files: [{path: /etc/filler, source: filler}, {path: /etc/text, source: text}, {path: /etc/binary, source: binary}, {path: /etc/note, content: ours}]}";
    let mut forms = Vec::new();
    for provider in ["metal", "hetzner", "oci"] {
        let nodes = "nodes: [{name: s1, role: server}]";
        lab.write(
            "cozybake.yaml",
            format!("distro: flatcar\nprovider: {provider}\nignition: own.ign\n{files}\n{nodes}"),
        );
        lab.sh(&format!(
            "[ -e *.secrets.yaml ] || cozybake secrets new; cozybake render -o {provider}.ign"
        ));
        lab.sh(&format!(
            "install -D /dev/null {provider}/etc/hostname; {}",
            apply(&format!("{provider}.ign"), &format!("$PWD/{provider}"))
        ));
        lab.sh(&format!(
            "cmp text {provider}/etc/text; cmp binary {provider}/etc/binary"
        ));
        // The node program's spelling depends on the room.
        lab.sh(&format!(
            "diff -r --no-dereference -x .ignition-result.json -x 'cozybake-node*' metal {provider}
            bash -n {provider}/opt/bin/cozybake-node
            cozybake inspect {provider}.ign /opt/bin/cozybake-node | cmp - {provider}/opt/bin/cozybake-node"
        ));
        let modes = lab
            .sh(&format!("cd {provider}; stat -c %a etc/own etc/cozybake/node.env opt/bin/cozybake-node etc/hostname"));
        assert_eq!(modes, "600\n600\n755\n644");
        forms.push(lab.sh(&format!(
            "jq -c '[.storage == null, any(..; . == \"gzip\")]' {provider}.ign"
        )));
    }
    assert_eq!(
        forms,
        ["[false,false]", "[false,true]", "[true,true]"],
        "plain, program compressed, wrapped"
    );
    assert_eq!(
        lab.sh("cd oci/etc; cat own hostname note"),
        "100% \"own\"s1\nours# appended"
    );
}

/// Takes cloud-init away, and leaves the tree as a system that has never booted.
fn first_boot_of(lab: &Lab, node: &str, os_id: &str, while_applying: &str) -> Guest {
    let guest = lab.machine(node).nic().no_seed().create();
    let config = lab.write(&format!("{node}.ign"), lab.render(node));
    guest.offline_sh(&format!(
        r#"cd "$ROOT"
        touch etc/cloud/cloud-init.disabled
        rm etc/machine-id etc/os-release
        echo ID={os_id} >etc/os-release
        install -D <(echo 'disable *') usr/lib/systemd/system-preset/50-lab.preset
        ln -s /dev/null etc/systemd/system/systemd-firstboot.service
        useradd --root "$ROOT" --create-home core
        install -D <(printf '#!/bin/sh\necho >>/var/boots\n') etc/rc.local
        {while_applying}
        {}"#,
        apply(&config.display().to_string(), "$ROOT")
    ));
    guest
}

/// With a stand-in for the package tools. The address is the lab's doing, as NetworkManager is not
/// there.
fn layering_node(lab: &Lab, node: &str, os_id: &str, ip: &str, while_applying: &str) -> Guest {
    let prepare = format!(
        r"for name in rpm rpm-ostree transactional-update; do install {} usr/sbin/$name; done
        for name in selinuxenabled restorecon; do ln -sf /bin/true usr/sbin/$name; done
        printf '[Match]\nName=eth0\n[Network]\nAddress={ip}/24\nGateway=10.0.0.1\n' >etc/systemd/network/lab.network
        {while_applying}",
        lab_file("scenarios/ignition/layering").display()
    );
    first_boot_of(lab, node, os_id, &prepare)
}

#[test]
fn slow_nodes_of_each_layout_join_a_cluster_that_cloud_init_founded() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: flatcar
provider: aws
ssh_authorized_keys: [{}]
nodes:
  - {{name: s1, role: server, ip: 10.0.0.10, distro: debian12}}
  - {{name: flat, role: agent, ip: 10.0.0.20, network: {{ethernets: {{eth0: {{addresses: [10.0.0.20/24], gateway4: 10.0.0.1}}}}}}}}
  - {{name: fcos, role: agent, ip: 10.0.0.21, distro: fcos}}
  - {{name: micro, role: agent, ip: 10.0.0.22, distro: microos}}",
        key()
    ));
    let server = lab.machine("s1").ip("10.0.0.10").start();
    let read_only_usr = r"printf '%s\n' [Unit] DefaultDependencies=no Before=sysinit.target [Service] Type=oneshot \
            'ExecStart=mount --bind -o ro /usr /usr' >etc/systemd/system/read-only-usr.service
        echo Wants=read-only-usr.service | sed '1i[Unit]' | install -Dm644 /dev/stdin etc/systemd/system/sysinit.target.d/lab.conf
        mount --bind -o ro usr usr";
    let flatcar = first_boot_of(&lab, "flat", "flatcar", read_only_usr);
    let fcos = layering_node(&lab, "fcos", "fedora", "10.0.0.21", "");
    let microos = layering_node(
        &lab,
        "micro",
        "opensuse-microos",
        "10.0.0.22",
        "touch var/lose-next; mount -t tmpfs none usr/local",
    );
    let agents = [&flatcar, &fcos, &microos];
    agents.iter().for_each(|agent| agent.power_on());
    agents
        .iter()
        .for_each(|agent| drop(agent.wait_stage("host", "done")));
    agents.iter().for_each(|agent| agent.wait_done());
    server.wait_done();

    assert_eq!(
        server.sh("kubectl get nodes -o name | xargs"),
        "node/fcos node/flat node/micro node/s1"
    );
    let selector =
        server.sh("kubectl get linstorsatelliteconfiguration cozybake-flatcar -o jsonpath={.spec.nodeSelector}");
    assert_eq!(selector, r#"{"cozybake/os":"flatcar"}"#);
    assert_eq!(
        server.sh("kubectl get nodes -l cozybake/os=flatcar -o name"),
        "node/flat"
    );
    flatcar.sh("! touch /usr/local/bin/k3s; test -x /opt/bin/k3s; grep -rq ssh-ed25519 ~core/.ssh; test ! -w /usr");
    // MicroOS lost its first transaction, and needs a second one.
    assert_eq!(
        agents.map(|agent| agent.sh("wc -l </var/boots")),
        ["1", "2", "3"]
    );
    let transactions = fcos.sh("cat /var/transactions");
    assert!(
        transactions.lines().count() == 1 && transactions.ends_with("iptables-nft k3s-selinux"),
        "{transactions}"
    );
    assert!(
        transactions.contains("--idempotent"),
        "rpm-ostree would refuse a second try: {transactions}"
    );
    microos.sh("test ! -e /etc/cozybake/late; grep -q rpm.rancher.io /etc/zypp/repos.d/k3s.repo");

    flatcar.reboot();
    flatcar.wait_done();
}
