//! What holds for every engine. The lab has kubeadm itself judge and run its files.

mod join;
mod kubeadm;
mod rke2;

use crate::clusters::{full, usual};
use crate::common::{FOUR_NODES, Project, SECRETS, assert_has, distros};
use cozybake::for_tests::profile::Format;

const OTHERS: [&str; 2] = ["kubeadm", "rke2"];

/// Moves a project, with its secrets, to an engine.
fn on(engine: &str, project: Project) -> Project {
    let file = format!("engine: {engine}\n{}", project.read("cozybake.yaml"));
    project.write("cozybake.yaml", file).write(
        "cozybake.secrets.yaml",
        format!("{SECRETS}engine: {engine}\n"),
    );
    project
}

/// Three servers and an agent behind a shared address.
fn four_nodes(engine: &str, more: &str) -> Project {
    on(
        engine,
        Project::four_nodes(&format!("api: {{endpoint: api.example.com}}\n{more}")),
    )
}

#[test]
fn init_writes_the_engines_own_section_and_no_others() {
    for (engine, version) in [("kubeadm", "containerd:"), ("RKE2", "+rke2r")] {
        let project = Project::empty();
        project.ok(&format!(
            "init --distro debian12 --engine {engine} --servers 10.0.0.10"
        ));
        let file = project.read("cozybake.yaml");
        assert_has(
            &file,
            &[&format!("engine: {}", engine.to_lowercase()), version],
        );
        assert!(!file.contains("k3s"), "{file}");
        project.ok("check");
        assert_has(
            &project.refused("render --engine k3s"),
            &["`--engine` contradicts"],
        );
    }
}

#[test]
fn secrets_change_their_engine_only_on_purpose() {
    let project = Project::new("distro: debian12\nprovider: metal\nengine: kubeadm");
    assert_has(
        &project.refused("render"),
        &["of a k3s cluster", "engine: kubeadm"],
    );
    project
        .write(
            "cozybake.secrets.yaml",
            format!("{SECRETS}engine: kubeadm\n"),
        )
        .ok("render");
    project.write("cozybake.yaml", "distro: debian12");
    assert_has(&project.refused("render"), &["of a kubeadm cluster"]);

    let project = Project::empty();
    project
        .write(
            "cozybake.yaml",
            "distro: debian12\nprovider: metal\nengine: RKE2",
        )
        .ok("secrets new");
    project.ok("render");
}

#[test]
fn another_engines_section_is_refused() {
    for (file, section) in [
        ("k3s: {max_pods: 100}", "k3s"),
        ("rke2: {version: v1.36.2+rke2r1}", "rke2"),
        ("agent_groups: [{name: w, k3s: {max_pods: 9}}]", "k3s"),
    ] {
        let said = four_nodes("kubeadm", file).refused("check");
        assert_has(&said, &[&format!("`{section}` has no effect"), "kubeadm"]);
    }
    assert_has(
        &Project::four_nodes("kubeadm: {max_pods: 9}").refused("check"),
        &["`kubeadm` has no effect"],
    );
}

#[test]
fn the_one_line_form_is_text_that_fits_and_holds_no_secret() {
    for engine in OTHERS {
        for distro in distros(Format::CloudInit) {
            let call = format!("render --distro {distro} --engine {engine} --provider aws");
            let text = Project::empty().ok(&call);
            assert!(text.len() <= 16384, "{call}: {}", text.len());
            let everything = crate::common::Machine::from(text.as_bytes()).everything();
            assert!(
                !everything.contains("PRIVATE KEY") && !everything.contains("token:"),
                "{call}"
            );
        }
    }
}

#[test]
fn usual_and_full_clusters_fit_aws_and_oci_with_a_payload_where_they_must() {
    let payload = "payload: {url: 'https://files.example.com/boot'}\n";
    for engine in OTHERS {
        for distro in ["rocky10", "ubuntu2404"] {
            let endpoint = "api: {endpoint: api.example.com}\n";
            on(engine, usual(distro, "oci", endpoint)).ok("check");
            on(
                engine,
                usual(distro, "aws", &format!("{endpoint}{payload}")),
            )
            .ok("check");
            for provider in ["aws", "oci"] {
                on(engine, full(distro, provider, payload)).ok("check");
            }
        }
    }
}

#[test]
fn rendering_repeats_and_an_agent_changes_no_other_file() {
    for engine in OTHERS {
        let project = four_nodes(engine, "");
        project.ok("render --all -o out");
        let file = project.read("cozybake.yaml");
        let grown = file.replace(
            FOUR_NODES,
            &format!("{FOUR_NODES}  - {{name: new, role: agent}}\n"),
        );
        let report = project
            .write("cozybake.yaml", grown)
            .messages("render --all -o out");
        assert_has(&report, &["1 new, 4 unchanged"]);
    }
}

#[test]
fn no_program_or_setting_of_k3s_reaches_another_engines_node() {
    for engine in OTHERS {
        let project = four_nodes(
            engine,
            "hardening: cis\nproxy: {url: 'http://proxy.example.com:3128'}",
        );
        for node in ["server-1", "server-2", "agent-1"] {
            let everything = project.node(node).everything();
            let code = everything
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'));
            let strays: Vec<_> = code
                .filter(|line| line.to_lowercase().contains("k3s"))
                .collect();
            assert!(strays.is_empty(), "{engine} {node}: {strays:#?}");
        }
    }
}

#[test]
fn terraform_and_check_open_the_port_on_which_nodes_join() {
    let project = four_nodes("rke2", "");
    assert_has(&project.ok("check"), &["9345/tcp"]);
    assert!(!four_nodes("kubeadm", "").ok("check").contains("9345"));
    for (engine, port) in [("rke2", "9345"), ("kubeadm", "6443")] {
        let project = four_nodes(engine, "");
        let file = project
            .read("cozybake.yaml")
            .replace("provider: metal", "provider: aws");
        project
            .write("cozybake.yaml", file)
            .ok("terraform -o infra");
        assert_has(&project.read("infra/cluster.json"), &[port]);
    }
}
