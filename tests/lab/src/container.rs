//! Containers: systemd-nspawn on an overlay whose writable layer is in memory.

use crate::cache::lab_file;
use crate::guest::Guest;
use crate::image::tools;
use crate::lab::MIRROR_PORT;
use crate::sandbox::LAB_IP;
use crate::shell::{Ran, Run, patience};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

pub(crate) fn format(guest: &Guest) {
    let (spec, disk) = (&guest.spec, guest.folder.join("disk"));
    if disk.exists() {
        Command::new("umount").arg("--lazy").arg(&disk).run();
    } else {
        fs::create_dir(guest.folder.join("root")).unwrap();
        symlink(spec.image.root(), guest.folder.join("image")).unwrap();
    }
    Command::new("mount")
        .args([
            "--mkdir",
            "-t",
            "tmpfs",
            "tmpfs",
            "-o",
            &format!("size={}G", spec.disk_gib),
        ])
        .arg(&disk)
        .run();
    let upper = disk.join("upper");
    fs::create_dir(disk.join("work")).unwrap();
    Command::new("cp")
        .arg("-rT")
        .arg(lab_file("guest/common"))
        .arg(&upper)
        .run();
    Command::new("cp")
        .arg("-rT")
        .arg(lab_file("guest/container"))
        .arg(&upper)
        .run();

    let sources = [spec.image.suite(), "kernel"]
        .map(|name| format!("deb http://{LAB_IP}:{MIRROR_PORT}/{name} ./\n"));
    put(
        &upper,
        "etc/apt/sources.list",
        sources.concat().as_bytes(),
        0o644,
    );
    for (name, content) in spec.seed.iter().flatten() {
        put(
            &upper,
            &format!("var/lib/cloud/seed/nocloud/{name}"),
            content,
            0o600,
        );
    }
    for (path, content) in &spec.files {
        put(
            &upper,
            path,
            content,
            if content.starts_with(b"#!") {
                0o755
            } else {
                0o644
            },
        );
    }
}

fn put(root: &Path, path: &str, content: &[u8], mode: u32) {
    let path = root.join(path.trim_start_matches('/'));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Takes a command, to run with the root mounted.
pub(crate) fn offline(guest: &Guest) -> Command {
    let mut command = guest.sandbox.command("unshare");
    command
        .arg("--mount")
        .arg(lab_file("scripts/with-root"))
        .arg(&guest.folder);
    command
}

pub(crate) fn boot(guest: &Guest) -> Command {
    let system = guest.cgroup.join("system");
    // Each boot gets a new network namespace, so that firewall rules and addresses go as they would
    // on a machine.
    let mut command = guest
        .sandbox
        .command_in(&guest.cgroup.join("launcher"), "sh");
    command.args([
        "-c",
        r#"while unshare --mount --net "$@"; [ $? = 133 ]; do :; done"#,
        "sh",
    ]);
    command
        .arg(lab_file("scripts/with-root"))
        .arg(&guest.folder)
        .arg(lab_file("scripts/boot-container"));
    command
        .arg(guest.sandbox.pid.to_string())
        .arg(system)
        .arg(tools());
    command.args(
        guest
            .spec
            .nics
            .iter()
            .map(|nic| format!("{}={}", nic.port, nic.mac)),
    );
    command.env_clear().env("PATH", crate::lab::tool_path());
    command
}

pub(crate) fn exec(guest: &Guest, env_args: &[&str], input: &[u8]) -> Ran {
    let init = fs::read_to_string(guest.cgroup.join("system/payload/init.scope/cgroup.procs"))
        .unwrap_or_default();
    let is_first = |pid: &&str| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        status
            .lines()
            .any(|line| line.starts_with("NSpid:") && line.ends_with("\t1"))
    };
    let Some(pid) = init.lines().find(is_first) else {
        return Ran::unreachable("", "systemd is not running");
    };
    // Like the container's own processes, commands must not be able to load modules or set the
    // clock.
    let drop_powers = [
        "setpriv",
        "--bounding-set=-sys_module,-sys_time,-sys_rawio,-mknod",
        "env",
    ];
    let mut command = Command::new("nsenter");
    // `timeout` does the forking: nsenter would stop for good when a shutdown stops its child, and
    // hang the shutdown.
    command.args(["--all", "--root", "--wd", "--no-fork", "--target", pid]);
    command.args([
        "timeout",
        "--foreground",
        "--signal=KILL",
        &patience().as_secs().to_string(),
    ]);
    command.args(drop_powers).args(env_args);
    command.env_clear().env("PATH", "/usr/bin").feed(input)
}
