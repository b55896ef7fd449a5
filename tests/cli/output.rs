//! Output never takes the place of something that the user needs, and nobody has to read the
//! messages.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::{Command, ExitStatus, Stdio};

use crate::common::{ED25519_KEY, Project, SECRETS, assert_has};

const STATIC_AND_DYNAMIC: &str =
    "distro: debian12\nprovider: metal\nnetwork: {prefix: 24, gateway: 10.0.0.1}
nodes: [{name: s, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:01'}, {name: a, role: agent}]";

#[test]
fn a_seed_folder_mixes_neither_two_nodes_nor_a_node_and_the_users_files() {
    let project = Project::new(STATIC_AND_DYNAMIC);
    project
        .write("own/meta-data", "instance-id: mine")
        .ok("render --node a -o own/user-data");
    assert_has(
        &project.refused("render --node s -o own/user-data"),
        &["own/meta-data", "did not write"],
    );
    for _ in 0..2 {
        project.ok("render --node s -o user-data");
    }
    assert_has(
        &project.refused("render --node a -o user-data"),
        &["meta-data is left from"],
    );
}

#[test]
fn no_input_and_no_other_clusters_file_is_replaced() {
    let project = Project::new("distro: debian12");
    project.write("other/cozybake.secrets.yaml", SECRETS);
    assert_has(
        &project.refused("render -o other/cozybake.secrets.yaml"),
        &["would replace"],
    );

    project.ok("render --all -o .");
    project.write("server-1/user-data", "timezone: UTC");
    project.write(
        "cozybake.yaml",
        "distro: debian12\ncloud_config: server-1/user-data",
    );
    assert_has(&project.refused("render --all -o ."), &["would replace"]);

    let project = Project::empty();
    assert_has(
        &project
            .write("key", ED25519_KEY)
            .refused("render --distro debian12 --ssh-key key -o key"),
        &["would replace"],
    );
}

#[test]
fn a_kubeconfig_replaces_only_this_clusters_own() {
    let project = Project::four_nodes("");
    for _ in 0..2 {
        project.ok("kubeconfig -o config");
    }
    project
        .write("other/cozybake.yaml", project.read("cozybake.yaml"))
        .ok("secrets new -c other/cozybake.yaml");
    assert_has(
        &project.refused("kubeconfig -c other/cozybake.yaml -o config"),
        &["something other"],
    );
    project.write(
        "config",
        project
            .read("config")
            .replace("contexts:", "  - {name: mine}\ncontexts:"),
    );
    assert_has(
        &project.refused("kubeconfig -o config"),
        &["something other"],
    );
}

#[test]
fn a_module_stays_with_its_provider() {
    let on = |provider| {
        format!(
            "distro: rocky10\nprovider: {provider}\nnodes: [{{name: s, role: server, ip: 10.0.0.10}}]"
        )
    };
    let project = Project::new(&on("aws"));
    project.ok("terraform -o infra");
    assert_has(
        &project
            .write("cozybake.yaml", on("oci"))
            .refused("terraform -o infra"),
        &["another provider"],
    );
}

#[test]
fn the_medium_of_a_node_that_is_gone_is_named() {
    let project = Project::new(STATIC_AND_DYNAMIC);
    project.ok("iso --all -o seeds");
    project.write(
        "cozybake.yaml",
        STATIC_AND_DYNAMIC.replace("name: a", "name: b"),
    );
    let said = String::from_utf8(project.run("iso --all -o seeds").stderr).unwrap();
    assert!(
        said.contains("kept seeds/a.iso") && said.matches("kept").count() == 1,
        "{said}"
    );
}

#[test]
fn a_path_of_the_wrong_kind_is_refused() {
    let project = Project::new("distro: debian12");
    for call in ["render -o no/file", "iso -o no/file"] {
        assert_has(&project.refused(call), &["there is no folder no"]);
    }
    for call in ["render --all -o -", "iso --all -o -"] {
        assert_has(&project.refused(call), &["- is not a folder"]);
    }
    assert_has(
        &Project::empty().refused("init --distro debian12 -c prod/"),
        &["is a folder"],
    );
}

#[test]
fn stdout_by_name_appends_where_the_shell_does() {
    let project = Project::new("distro: debian12\nprovider: metal");
    let log = File::options()
        .append(true)
        .open(project.write("log", "first\n").path("log"))
        .unwrap();
    assert!(
        project
            .command("render -o /dev/stdout")
            .stdout(log)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        project.read("log"),
        format!("first\n{}", project.ok("render"))
    );
}

#[test]
fn messages_that_nobody_reads_change_no_outcome() {
    let project = Project::empty();
    let code = |call| {
        project
            .command(call)
            .stderr(std::io::pipe().unwrap().1)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(
        [
            "init --distro debian12",
            "render --all -o out",
            "render --node no"
        ]
        .map(code),
        [0, 0, 2].map(Some)
    );
    assert!(fs::exists(project.path("out/server-1/user-data")).unwrap());
}

#[test]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    let project = Project::new("distro: debian12");
    project.write("safe/other", "");
    for (command, name) in [("render", "user-data"), ("iso", "seed.iso")] {
        symlink(
            format!("../safe/{name}"),
            project
                .write("links/other", "")
                .path(&format!("links/{name}")),
        )
        .unwrap();
        project.ok(&format!("{command} -o links/{name}"));
        assert!(
            fs::read(project.path(&format!("safe/{name}"))).unwrap() == project.bytes(command),
            "{command}"
        );
    }
    symlink("loop", project.path("loop")).unwrap();
    assert_has(
        &String::from_utf8(project.run("render -o loop").stderr).unwrap(),
        &["writing loop"],
    );
}

#[test]
fn a_descriptor_of_a_deleted_file_leaves_no_stray_copy() {
    let project = Project::new("distro: debian12");
    let (before, nameless) = (
        project.tree(),
        tempfile::tempfile_in(project.path("")).unwrap(),
    );
    assert_eq!(
        project
            .command("render -o /proc/self/fd/1")
            .stdout(nameless)
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
    assert!(project.tree() == before);
}

#[test]
fn nothing_is_written_through_a_link_inside_an_output_folder() {
    for (command, link, target) in [
        ("render --all", "server-1", "../theirs"),
        ("render --all", "server-1/user-data", "../../theirs/file"),
        ("render --all", ".cozybake.sha256", "../theirs/new"),
        ("iso --all", "server-1.iso", "../theirs/new"),
    ] {
        let project = Project::new("distro: debian12");
        project.write("theirs/file", "theirs");
        project.ok(&format!("{command} -o out"));
        let link = project.path("out").join(link);
        fs::rename(&link, project.path("aside")).unwrap();
        symlink(target, link).unwrap();
        assert_has(
            &project.refused(&format!("{command} -o out")),
            &["is in the way"],
        );
    }
}

#[test]
fn no_record_and_no_other_cluster_file_is_replaced() {
    let project = Project::new("distro: debian12");
    project
        .write("staging.yaml", "distro: debian12")
        .write("infra/terraform.tfstate", "{}");
    for name in [
        "cozybake.installed.json",
        "cozybake.lock",
        "staging.yaml",
        "infra/terraform.tfstate",
    ] {
        for command in ["render", "iso", "schema", "kubeconfig --server example.com"] {
            assert_has(
                &project.refused(&format!("{command} -o {name}")),
                &["would replace"],
            );
        }
    }
}

fn with_agents(count: usize, more: &str) -> String {
    let agents: String = (0..count)
        .map(|n| format!("  - {{name: a{n}, role: agent}}\n"))
        .collect();
    format!(
        "distro: debian12\nprovider: metal\n{more}\nnodes:\n  - {{name: s, role: server, ip: 10.0.0.10}}\n{agents}"
    )
}

#[test]
fn two_runs_at_once_leave_the_output_of_one() {
    let project = Project::empty();
    for (file, servers) in [("one/c.yaml", "a.example"), ("two/c.yaml", "b.example")] {
        let settings = format!("host: {{ntp_servers: [{servers}]}}");
        project
            .write(file, with_agents(40, &settings))
            .write(&file.replace("c.yaml", "cozybake.secrets.yaml"), SECRETS);
    }
    // Into a new folder, and then into one that is there.
    for _ in 0..3 {
        let call = |name| format!("render --all -o out -c {name}/c.yaml");
        let runs = ["one", "two"].map(|name| {
            let mut command = project.command(&call(name));
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        });
        let succeeded = runs.map(|mut run| run.wait().unwrap().success());
        assert!(succeeded.contains(&true));
        let is_current = |name| project.run(&(call(name) + " --check")).status.success();
        assert!(is_current("one") || is_current("two"));
    }
}

#[test]
fn a_run_waits_while_another_holds_the_folder() {
    let project = Project::new("distro: debian12");
    for command in ["render --all", "iso --all"] {
        let folder = project.path(&command[..3]);
        fs::create_dir(&folder).unwrap();
        let held = File::open(&folder).unwrap();
        held.lock().unwrap();
        let mut run = project.command(&format!("{command} -o {}", folder.display()));
        let mut run = run.stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(run.stderr.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("waiting for another")));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        held.unlock().unwrap();
        assert!(run.wait().unwrap().success());
    }
}

#[test]
fn a_run_that_is_killed_leaves_no_temporary_file() {
    let project = Project::new(&with_agents(1, ""));
    project.ok("iso --all -o seeds");
    let before: Vec<_> = project.tree().into_keys().collect();
    // The kernel kills a process in the middle of the write that passes this limit.
    assert!(!with_file_size_limit(&project, "", 8, "iso --all -o seeds").success());
    assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), before);
}

#[test]
fn init_can_be_tried_again_after_a_full_disk() {
    let agents: Vec<_> = (0..2500)
        .map(|n| format!("10.1.{}.{}", n / 200, n % 200 + 1))
        .collect();
    let call = format!(
        "init --distro debian12 --servers 10.1.99.1 --node-cidrs 10.1.0.0/16 --agents {}",
        agents.join(",")
    );
    // Too little for the schema, and then for the cluster file.
    for kib in [4, 100] {
        let project = Project::empty();
        assert_eq!(
            with_file_size_limit(&project, "trap '' XFSZ", kib, &call).code(),
            Some(1)
        );
        project.ok("init --distro debian12");
    }
}

fn with_file_size_limit(project: &Project, before: &str, kib: u32, call: &str) -> ExitStatus {
    let script = format!("{before}\nulimit -c 0 -f {kib}\nexec \"$0\" {call}");
    let mut bash = Command::new("bash");
    bash.args(["-c", &script, env!("CARGO_BIN_EXE_cozybake")]);
    bash.current_dir(project.path("")).output().unwrap().status
}
