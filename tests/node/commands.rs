//! Every command that a node program calls is on its distro at that moment.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use crate::programs::{NODES, all_functions};
use crate::rendered::{Rendered, render};
use crate::shell_words::command_words;

/// Part of every distro's base system. Python, Perl, nc, jq, cmp, which and hostname are not.
const EVERYWHERE: [&str; 5] = [
    // coreutils
    "base64 cat chmod cp cut date dd df head id install ln ls mkdir mv od readlink realpath rm rmdir sha256sum \
     shuf sleep sort stat sync tail tee timeout touch tr uname wc",
    // util-linux
    "blkid findmnt lsblk mount mountpoint swapoff swapon umount wipefs",
    // systemd
    "hostnamectl journalctl systemctl systemd-notify systemd-run systemd-socket-activate timedatectl udevadm",
    // Each in a package of its own.
    "awk grep sed useradd xargs",
    "ip modprobe ss sysctl",
];

const LVM: &str =
    "lvcreate lvmconfig lvremove lvrename lvs pvcreate pvs vgchange vgcreate vgextend vgs";

/// Distros, and what else their smallest images have.
const IN_IMAGES: [(&str, &str); 7] = [
    (
        "debian12 ubuntu2404",
        "apt-cache apt-get apt-mark dpkg dpkg-query gzip tar",
    ),
    ("alma8 rocky9 rocky10", "curl dnf gzip rpm"),
    ("leap15", "rpm zypper"),
    ("microos", "rpm transactional-update"),
    ("fcos", "curl gzip rpm rpm-ostree tar"),
    ("flatcar", "curl gzip iptables openssl tar"),
    ("flatcar", LVM),
];

/// Packages, one of which a profile must list, and their commands.
const IN_PACKAGES: [(&str, &str); 7] = [
    ("curl", "curl"),
    ("gzip", "gzip"),
    ("openssl", "openssl"),
    ("iptables iptables-nft", "iptables"),
    ("lvm2", LVM),
    ("nvme-cli", "nvme"),
    ("tar", "tar"),
];

/// What the install stage brings beside the packages.
const INSTALLED: &str = "ctr helm k3s kubeadm kubectl zfs zpool zvol_wait";

/// Called only where something shows that it is there, or where its absence is the answer.
const GUARDED: [&str; 5] = [
    // Its service runs.
    "firewall-cmd networkctl ufw",
    // SELinux is on.
    "restorecon selinuxenabled",
    // The root is on LVM.
    "fsadm lvm",
    // LVM has a devices file.
    "lvmdevices",
    // The step is optional.
    "growpart",
];

/// Where the program stands before its packages are installed.
const EARLY: [&str; 4] = [
    "begin_stage",
    "show_status",
    "stage_install",
    "stage_payload",
];
const EARLY_HOOKS: [&str; 2] = ["BEFORE_INSTALL+=(", "BEFORE_PACKAGES+=("];
const NOT_EARLY: [&str; 4] = [
    // A quiet try, which is repeated after the packages.
    "install_programs",
    "listen_early",
    // After a look for curl.
    "take_bundle",
    "fetch_payload",
];

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// Each function's code by its name.
fn functions(program: &str) -> BTreeMap<&str, &str> {
    let mut functions = BTreeMap::new();
    for (at, _) in program.match_indices("() {") {
        let name = program[..at].lines().next_back().unwrap();
        let rest = &program[at + 4..];
        let end = if rest.starts_with('\n') { "\n}" } else { "}\n" };
        functions.insert(name, &rest[..=rest.find(end).unwrap()]);
    }
    functions
}

/// What the install stage asks its package manager for, the kernel's packages aside.
fn packages(rendered: &Rendered) -> Vec<&str> {
    let mut files = rendered.files.iter();
    let Some(settings) = files.find(|file| file.path.ends_with("/node.env")) else {
        return Vec::new();
    };
    let mut lines = str::from_utf8(&settings.bytes).unwrap().lines();
    let list = lines.find_map(|line| line.strip_prefix("PACKAGES="));
    list.unwrap_or_default().split(['(', ' ', ')']).collect()
}

fn early_commands(program: &str) -> BTreeSet<&str> {
    let mut unread = functions(program);
    unread.retain(|name, _| !NOT_EARLY.contains(name));
    let hooks = program.lines().filter_map(|line| {
        let hook = EARLY_HOOKS
            .iter()
            .find_map(|start| line.strip_prefix(start));
        hook?.strip_suffix(')')
    });
    let mut names: Vec<_> = hooks.chain(EARLY).collect();
    let mut commands = BTreeSet::new();
    while let Some(name) = names.pop() {
        if let Some(code) = unread.remove(name) {
            let called = command_words(code);
            // `step` and its like take functions as arguments.
            let lines = code.lines().filter(|line| !line.trim().starts_with('#'));
            let words = lines.flat_map(str::split_whitespace);
            names.extend(words.filter(|word| word.contains('_')));
            names.extend(&called);
            commands.extend(called);
        }
    }
    commands
}

#[test]
fn each_command_is_in_the_image_or_in_a_package_that_came_before_it() {
    let of_bash = Command::new("bash").args(["-c", "compgen -bk"]).output();
    let of_bash = String::from_utf8(of_bash.unwrap().stdout).unwrap();
    let functions = all_functions();
    let mut missing = Vec::new();
    for (distro, settings, name) in NODES {
        let rendered = render(&format!("distro: {distro}{settings}"), name);
        let (program, packages) = (&rendered.readable, packages(rendered));
        let early = early_commands(program);
        assert!(early.contains("mkdir") && !early.contains("iptables"));

        for command in command_words(program) {
            let gives = |list: &&str| has(list, command);
            let is_from_the_start = functions.contains(command)
                || has(&of_bash, command)
                || EVERYWHERE.iter().chain(&GUARDED).any(gives)
                || IN_IMAGES
                    .iter()
                    .any(|(distros, list)| has(distros, distro) && gives(list));
            let is_installed = has(INSTALLED, command)
                || IN_PACKAGES.iter().any(|(names, list)| {
                    gives(list) && packages.iter().any(|package| has(names, package))
                });
            if !is_from_the_start && (!is_installed || early.contains(command)) {
                missing.push(format!("{command} on {distro}"));
            }
        }
    }
    assert_eq!(missing, [""; 0]);
}
