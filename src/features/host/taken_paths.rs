//! What the node program does on the machine, after the user's own files are in place: the paths
//! that it writes, and the engine that it installs. tests/cli/taken_paths.rs compares the list
//! with scripts/node.

use std::path::Path;

use crate::base::findings::Refusal;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::engine::{self, artifacts};

pub(super) const NAMED_BY_NODE: &str = "remove it: each machine is named after its node";
const ELSEWHERE: &str = "give this file another path";

/// Each with what to do instead.
const WRITTEN: &[(&str, &str)] = &[
    ("/etc/NetworkManager/conf.d/cozystack.conf", ELSEWHERE),
    ("/etc/apt/sources.list.d/cozybake-archive.list", ELSEWHERE),
    ("/etc/apt/sources.list.d/cozybake-site.list", ELSEWHERE),
    ("/etc/firewalld/policies/cozystack.xml", ELSEWHERE),
    (
        "/etc/modules-load.d/cozystack.conf",
        "list your modules in `host.modules`",
    ),
    (
        "/etc/multipath/conf.d/cozystack-drbd-blacklist.conf",
        ELSEWHERE,
    ),
    ("/etc/profile.d/cozybake.sh", ELSEWHERE),
    (
        "/etc/sysctl.d/99-cozystack.conf",
        "set your values in `host.sysctls`",
    ),
    ("/etc/systemd/network/05-cozystack.network", ELSEWHERE),
    ("/etc/systemd/networkd.conf.d/cozystack.conf", ELSEWHERE),
    (
        "/etc/systemd/timesyncd.conf.d/cozybake.conf",
        "list your servers in `host.ntp_servers`",
    ),
    ("/etc/yum.repos.d/cozybake-site.repo", ELSEWHERE),
    ("/etc/zypp/repos.d/cozybake-site.repo", ELSEWHERE),
];
/// All that is in them is the node program's.
const FOLDERS: [&str; 2] = ["/run/cozybake", "/var/lib/cozybake"];

/// The files of one machine, each with what to do instead.
pub(super) struct TakenPaths(Vec<(String, &'static str)>);

impl TakenPaths {
    pub fn of(cluster: &Cluster, machine: &Machine) -> Self {
        let mut files = engine::of(&cluster.config).footprint().written;
        files.extend(WRITTEN.iter().map(|(path, hint)| (path.to_string(), *hint)));
        if machine.host_name().is_some() {
            files.push(("/etc/hostname".into(), NAMED_BY_NODE));
        }
        for artifact in artifacts::table(&cluster.config) {
            let is_installed =
                machine.is_founder || artifact.part != crate::config::engine::Part::Helm;
            if artifact.is_program() && is_installed {
                let path = format!("{}/{}", machine.profile.bin_dir, artifact.name);
                files.push((
                    path,
                    "to install your own copy, set its `url` and `sha256` in the cluster file",
                ));
            }
        }
        for name in repositories(machine) {
            files.extend([
                (format!("/etc/apt/keyrings/{name}.asc"), ELSEWHERE),
                (format!("/etc/apt/sources.list.d/{name}.list"), ELSEWHERE),
                (format!("/etc/yum.repos.d/{name}.repo"), ELSEWHERE),
                (format!("/etc/zypp/repos.d/{name}.repo"), ELSEWHERE),
            ]);
        }
        Self(files)
    }

    /// Why the user cannot have a file there.
    pub fn against_file(&self, path: &str) -> Option<Refusal> {
        let files = self.0.iter().map(|(file, _)| file.as_str());
        let below = files
            .chain(FOLDERS)
            .find(|ours| Path::new(ours).starts_with(path));
        self.against_folder(path)
            .or(below.map(|ours| written_too(ours, ELSEWHERE)))
    }

    /// The same for a folder, or a link that may lead to one, which may hold our files.
    pub fn against_folder(&self, path: &str) -> Option<Refusal> {
        let is_within = |ours: &str| Path::new(path).starts_with(ours);
        if let Some((file, hint)) = self.0.iter().find(|(file, _)| is_within(file)) {
            return Some(written_too(file, hint));
        }
        let folder = FOLDERS
            .iter()
            .find(|folder| path != **folder && is_within(folder))?;
        Some(written_too(&format!("in {folder}"), ELSEWHERE))
    }
}

pub(super) fn written_too(path: &str, hint: &str) -> Refusal {
    Refusal::new(format!("cozybake writes {path} too"), hint)
}

fn repositories(machine: &Machine) -> impl Iterator<Item = &str> {
    let profile = &machine.profile;
    let drbd = profile
        .drbd_dkms
        .iter()
        .filter(|_| machine.host.drbd_dkms == Some(true));
    let addons = profile.selinux.iter().chain(drbd);
    addons
        .flat_map(|addon| &addon.repositories)
        .chain(machine.zfs().into_iter().flat_map(|zfs| &zfs.repositories))
        .map(|repository| repository.name.as_str())
}

/// `text` is a command, or a file that may be run.
pub(super) fn check_for_installer(cluster: &Cluster, text: &str, at: &str, report: &mut Report) {
    let marks = engine::of(&cluster.config).footprint().installer_marks;
    if marks.iter().any(|mark| text.contains(mark)) {
        let name = cluster.config.engine;
        report.warn(
            at,
            format!("this looks as if it installs {name}, which would replace cozybake's unit and could start a cluster of its own"),
            format!("remove it: cozybake installs {name}, with the settings under `{name}` in the cluster file"),
        );
    }
}
