//! The schema, completions, help and man pages.

use crate::common::{Project, assert_has};

#[test]
fn init_points_the_file_at_the_schema_beside_it() {
    let project = Project::empty();
    project.ok("init --distro rocky10 -c prod/cozybake.yaml");
    assert!(
        project
            .read("prod/cozybake.yaml")
            .starts_with("# yaml-language-server: $schema=./cozybake.schema.json\n")
    );
    assert_eq!(
        project.read("prod/cozybake.schema.json"),
        project.ok("schema")
    );
    project.refused("schema -c prod/cozybake.yaml -o prod/cozybake.yaml");
}

#[test]
fn each_shell_completes_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert_has(
            &Project::empty().ok(&format!("completions {shell}")),
            &["kubeconfig", "root-host"],
        );
    }
    let script = Project::empty().ok("completions bash")
        + "COMP_WORDS=(cozybake wait --ti); COMP_CWORD=2; _cozybake cozybake --ti wait; echo $COMPREPLY";
    let project = Project::empty();
    let completed = std::process::Command::new("bash")
        .arg(project.write("try", script).path("try"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8(completed.stdout).unwrap(), "--timeout\n");
}
