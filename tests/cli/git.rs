//! What `git add .` stages, by the real git.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::common::{Project, SECRETS};

const CLUSTER: &str = "distro: debian12\nprovider: aws
nodes: [{name: s, role: server, ip: 10.0.0.10, install_disk: /dev/sda}]\n";

fn git(project: &Project, args: &str) -> String {
    let mut git = Command::new("git");
    git.args(args.split(' ')).current_dir(project.path(""));
    let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Without the files that tell git and cozybake about the others.
fn staged(project: &Project) -> Vec<String> {
    git(project, "init --quiet");
    git(project, "add .");
    let names = git(project, "ls-files -z");
    let is_bookkeeping = |name: &str| name.ends_with(".gitignore") || name.ends_with(".sha256");
    let names = names
        .split_terminator('\0')
        .filter(|name| !is_bookkeeping(name));
    names.map(String::from).collect()
}

#[test]
fn no_credential_is_staged_even_by_a_repository_that_is_made_later() {
    let project = Project::empty();
    project.ok("init --distro debian12");
    project
        .write("cozybake.yaml", CLUSTER)
        .write("own/user-data", "mine")
        .write("od d1", "mine");
    for call in [
        "render -o user-data",
        "render -o 'od[ ]d* '",
        "render --all -o out",
        "render --all -o .",
        "iso -o seed.iso",
        "iso --all --installer -o answers",
        "kubeconfig -o own/config",
    ] {
        project.ok(call);
    }
    for call in ["render", "iso", "kubeconfig"] {
        let file = File::create(project.path(&format!("{call}.out"))).unwrap();
        assert!(
            project
                .command(call)
                .stdout(file)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let with_payload = format!("{CLUSTER}payload: {{url: 'https://example.com/boot'}}");
    project
        .write("cozybake.yaml", with_payload)
        .ok("render --all -o uploads");
    assert_eq!(
        staged(&project),
        [
            "cozybake.schema.json",
            "cozybake.yaml",
            "od d1",
            "own/user-data"
        ]
    );
}

#[test]
fn secrets_and_output_anywhere_in_a_repository_are_covered_once() {
    let project = Project::empty();
    git(&project, "init --quiet");
    project
        .write("site/cozybake.yaml", CLUSTER)
        .write("site/cozybake.secrets.yaml", SECRETS)
        .write("site/.gitignore", "\u{feff}*.log\r\n*.tmp")
        .write("site/a.tmp", "");
    project.ok("render -c site/cozybake.yaml -o user-data");
    let before = project.read("site/.gitignore") + &project.read(".gitignore");
    project.ok("render -c site/cozybake.yaml -o user-data");
    assert_eq!(
        project.read("site/.gitignore") + &project.read(".gitignore"),
        before
    );
    assert_eq!(staged(&project), ["site/cozybake.yaml"]);
}

#[test]
fn a_folder_that_git_has_nothing_to_do_with_gets_no_gitignore() {
    let project = Project::empty();
    project
        .write("site/cozybake.yaml", CLUSTER)
        .write("site/cozybake.secrets.yaml", SECRETS)
        .ok("kubeconfig -c site/cozybake.yaml -o config");
    assert!(!project.path(".gitignore").exists());
}

#[test]
fn encrypted_secrets_are_staged_and_keep_their_mode() {
    let project = Project::empty();
    project.ok("init --distro debian12");
    // A stand-in for sops. The lab has the real one.
    let elsewhere = Project::empty();
    let clear = elsewhere
        .write("clear", project.read("cozybake.secrets.yaml"))
        .path("clear");
    elsewhere.write("sops", format!("#!/bin/sh\n/bin/cat {}", clear.display()));
    fs::set_permissions(elsewhere.path("sops"), Permissions::from_mode(0o755)).unwrap();
    let secrets = project
        .write("cozybake.secrets.yaml", "sops: {}")
        .path("cozybake.secrets.yaml");
    fs::set_permissions(&secrets, Permissions::from_mode(0o644)).unwrap();

    let checked = project
        .command("check")
        .env("PATH", elsewhere.path(""))
        .output()
        .unwrap();
    assert!(checked.status.success(), "{checked:?}");
    assert!(staged(&project).contains(&"cozybake.secrets.yaml".into()));
    assert_eq!(
        fs::metadata(secrets).unwrap().permissions().mode() & 0o777,
        0o644
    );
}
