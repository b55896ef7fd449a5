//! The real containerd and runc, with the air-gap images imported before any pod starts.

use std::fs;
use std::os::unix::net::UnixStream;
use std::process::Command;

use anyhow::{Result, bail};
use serde_json::json;

use crate::config::Config;
use crate::kubelet::AGENT;
use crate::parts::Parts;
use crate::registries::Registries;
use crate::system;

pub const SOCKET: &str = "/run/k3s/containerd/containerd.sock";
const PAUSE_IMAGE: &str = "rancher/mirrored-pause:lab";

pub fn start(config: &Config, parts: &mut Parts) -> Result<()> {
    let (file, hosts) = (
        format!("{AGENT}/etc/containerd/config.toml"),
        format!("{AGENT}/etc/containerd/certs.d"),
    );
    let registries = Registries::load(config)?;
    registries.write_hosts(&hosts, !config.enabled("disable-default-registry-endpoint"))?;
    system::write(&file, &(settings(config, &hosts) + &registries.logins()))?;
    parts.start("containerd", [format!("--config={file}")])?;
    parts.wait_for(|| Ok(UnixStream::connect(SOCKET).map(drop)?))?;
    import_images();
    Ok(())
}

/// When k3s leaves the cgroups of pods to systemd.
pub fn systemd_has_controllers() -> bool {
    system::read("/sys/fs/cgroup/cgroup.controllers")
        .is_ok_and(|controllers| controllers.contains("cpuset"))
}

/// A container guest may neither lower a process's OOM score nor make a keyring.
fn settings(config: &Config, hosts: &str) -> String {
    format!(
        r#"version = 2
state = "/run/k3s/containerd"
grpc.address = "{SOCKET}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = {pause}
device_ownership_from_security_context = {nonroot_devices}
restrict_oom_score_adj = true
cni.bin_dir = "{programs}"
registry.config_path = "{hosts}"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{ SystemdCgroup = {systemd}, NoNewKeyring = true }}
"#,
        pause = json!(config.get("pause-image").unwrap_or(PAUSE_IMAGE)),
        nonroot_devices = config.enabled("nonroot-devices"),
        programs = system::PROGRAMS,
        systemd = systemd_has_controllers(),
    )
}

/// As in k3s, the ending says how a file is packed, and one that cannot be imported is only logged.
fn import_images() {
    for entry in fs::read_dir(format!("{AGENT}/images"))
        .into_iter()
        .flatten()
        .flatten()
    {
        let file = entry.path().display().to_string();
        match import(&file) {
            Ok(()) => system::log("info", format!("Imported images from {file}")),
            Err(error) => system::log(
                "error",
                format!("Error encountered while importing {file}: {error:#}"),
            ),
        }
    }
}

fn import(file: &str) -> Result<()> {
    let unpack = match file.rsplit_once(".tar") {
        Some((_, "")) => "cat".into(),
        Some((_, ".gz")) => "zcat".into(),
        Some((_, ".zst")) => system::program("zstd --decompress"),
        _ => bail!("unhandled file type"),
    };
    let ctr = system::program("ctr");
    let script =
        format!(r#"{unpack} <"$0" | {ctr} --address {SOCKET} --namespace k8s.io images import -"#);
    system::run(Command::new("bash").args(["-o", "pipefail", "-c", &script, file])).map(drop)
}
