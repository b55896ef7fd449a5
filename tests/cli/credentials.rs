//! A cluster's secrets, lock, state and output are its own, and nobody else can read them.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::common::{Project, SECRETS, assert_has};

const ONE_SERVER: &str = "distro: debian12\nprovider: aws
nodes: [{name: s, role: server, ip: 10.0.0.10, install_disk: /dev/sda}]";

fn authority(project: &Project, file: &str) -> String {
    let kubeconfig = project.ok(&format!("kubeconfig -c {file}"));
    let line = kubeconfig.lines().find(|line| line.contains("authority"));
    line.unwrap().to_owned()
}

fn mode(project: &Project, name: &str) -> u32 {
    fs::metadata(project.path(name))
        .unwrap()
        .permissions()
        .mode()
        & 0o777
}

#[test]
fn a_copy_of_a_cluster_file_gets_secrets_of_its_own() {
    for (first, copy) in [("prod.yaml", "staging.yaml"), ("cozybake.yaml", "test.yml")] {
        let project = Project::empty();
        project.ok(&format!(
            "init -c {first} --distro debian12 --servers 10.0.0.1"
        ));
        let original = authority(&project, first);
        project.write(copy, project.read(first));
        assert_has(
            &project.refused(&format!("kubeconfig -c {copy}")),
            &[first, &format!("secrets new -c {copy}")],
        );
        assert_eq!(authority(&project, first), original);
        assert_has(
            &project.refused(&format!("secrets new -c {first}")),
            &["never overwritten"],
        );

        project.ok(&format!("secrets new -c {copy}"));
        assert_ne!(authority(&project, copy), original);
        assert_eq!(authority(&project, first), original);
        assert_has(
            &project.refused(&format!("secrets new -c {copy}")),
            &["never overwritten"],
        );
    }
}

#[test]
fn a_second_cluster_has_its_own_lock_and_state() {
    let project = Project::empty();
    project.ok("init --distro debian12 --servers 10.0.0.1");
    project.ok("init -c staging.yaml --distro debian12 --servers 10.0.1.1");
    assert!(
        project
            .read("staging.secrets.yaml")
            .contains("server_token")
    );

    project.write("cozybake.lock", "damaged");
    project.ok("check -c staging.yaml");
    project.write("staging.lock", "damaged");
    assert_has(&project.refused("check -c staging.yaml"), &["staging.lock"]);
    assert_has(
        &project.refused("schema -c staging.yaml -o staging.installed.json"),
        &["would replace"],
    );
}

#[test]
fn secrets_follow_a_cluster_to_another_name_only_on_purpose() {
    let project = Project::empty();
    project.ok("init --name prod --distro debian12 --servers 10.0.0.1");
    let original = authority(&project, "cozybake.yaml");
    let secrets = project.read("cozybake.secrets.yaml");
    let renamed = project
        .read("cozybake.yaml")
        .replace("name: prod", "name: staging");

    project.write("cozybake.yaml", &renamed);
    assert_has(
        &project.refused("render"),
        &["`prod`", "cluster_name: staging"],
    );
    let secrets = secrets.replace("cluster_name: prod", "cluster_name: staging");
    project.write("cozybake.secrets.yaml", &secrets);
    assert_eq!(authority(&project, "cozybake.yaml"), original);

    fs::rename(project.path("cozybake.yaml"), project.path("new.yaml")).unwrap();
    assert_has(
        &project.refused("render -c new.yaml"),
        &["cluster_file: new.yaml"],
    );
    project.write(
        "cozybake.secrets.yaml",
        secrets.replace("cluster_file: cozybake.yaml", "cluster_file: new.yaml"),
    );
    assert_eq!(authority(&project, "new.yaml"), original);
}

#[test]
fn secrets_that_name_no_cluster_serve_one_file_only() {
    let project = Project::empty();
    project
        .write("prod.yaml", ONE_SERVER)
        .write("own.yaml", "#cloud-config\nruncmd: [echo distro]")
        .write("cozybake.secrets.yaml", SECRETS);
    symlink("prod.yaml", project.path("link.yaml")).unwrap();
    let original = authority(&project, "prod.yaml");
    assert_has(
        &project.refused("secrets new -c prod.yaml"),
        &["never overwritten"],
    );

    project.write("staging.yaml", ONE_SERVER);
    assert_has(
        &project.refused("render -c staging.yaml"),
        &["cluster_file", "secrets new"],
    );
    project.ok("secrets new -c staging.yaml");
    assert_ne!(authority(&project, "staging.yaml"), original);
    assert_eq!(authority(&project, "prod.yaml"), original);

    let project = Project::new(ONE_SERVER);
    project.write("staging.yaml", ONE_SERVER).bytes("render");
    assert_has(
        &project.refused("render -c staging.yaml"),
        &["cozybake.yaml"],
    );
}

#[test]
fn a_cluster_does_not_take_over_anothers_folder() {
    for command in [
        "render --all",
        "terraform",
        "iso --all",
        "iso --all --installer",
    ] {
        let project = Project::new(ONE_SERVER);
        project
            .write("staging.yaml", ONE_SERVER)
            .ok("secrets new -c staging.yaml");
        for _ in 0..2 {
            project.ok(&format!("{command} -o out"));
        }
        assert_has(
            &project.refused(&format!("{command} -o out -c staging.yaml")),
            &["another cluster"],
        );
    }
}

#[test]
fn a_folder_whose_list_names_no_cluster_is_known_by_its_nodes() {
    for distro in ["debian12", "flatcar"] {
        let file = ONE_SERVER.replace("debian12", distro);
        let project = Project::new(&file);
        project
            .write("staging.yaml", &file)
            .ok("secrets new -c staging.yaml");
        project.ok("render --all -o out");
        let list = project.read("out/.cozybake.sha256");
        let as_released: String = list
            .split_inclusive('\n')
            .filter(|line| !line.starts_with('#'))
            .collect();
        project.write("out/.cozybake.sha256", as_released);
        assert_has(
            &project.refused("render --all -o out -c staging.yaml"),
            &["another cluster"],
        );
        project.ok("render --all -o out");

        let mut judge = Command::new("sha256sum");
        judge.args(["--check", "--strict", "--quiet", ".cozybake.sha256"]);
        assert!(
            judge
                .current_dir(project.path("out"))
                .status()
                .unwrap()
                .success()
        );
    }
}

#[test]
fn a_cluster_may_follow_the_one_line_form_into_its_folder() {
    let project = Project::empty();
    project.ok("render --distro debian12 --all -o out");
    project.ok("init --distro debian12");
    project.ok("render --all -o out");
}

#[test]
fn the_file_behind_stdout_is_tightened_when_it_gets_a_secret() {
    let one_line = Project::empty();
    let cluster = Project::new(ONE_SERVER);
    for (project, call, expected) in [
        (&cluster, "render", 0o600),
        (&cluster, "render -o /dev/stdout", 0o600),
        (&cluster, "iso", 0o600),
        (&cluster, "kubeconfig", 0o600),
        (&cluster, "schema", 0o644),
        (&one_line, "render --distro debian12", 0o644),
    ] {
        let file = File::create(project.path("redirected")).unwrap();
        file.set_permissions(Permissions::from_mode(0o644)).unwrap();
        assert!(
            project
                .command(call)
                .stdout(file)
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(mode(project, "redirected"), expected, "{call}");
    }
}

#[test]
fn secrets_that_others_can_read_are_tightened() {
    let project = Project::new(ONE_SERVER);
    for (before, after) in [(0o644, 0o600), (0o440, 0o400)] {
        let path = project.path("cozybake.secrets.yaml");
        fs::set_permissions(path, Permissions::from_mode(before)).unwrap();
        assert_has(
            &project.messages("check"),
            &["others could read cozybake.secrets.yaml"],
        );
        assert_eq!(mode(&project, "cozybake.secrets.yaml"), after);
    }
}
