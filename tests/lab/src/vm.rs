//! Virtual machines: QEMU, reached through its guest agent so that no firewall or address fault
//! cuts the lab off.

use crate::cache::Recipe;
use crate::guest::Guest;
use crate::image::Image;
use crate::shell::{Ran, Run};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Firmware {
    Bios,
    Uefi,
    SecureBoot,
}

#[derive(Clone, Debug)]
pub enum BootDisk {
    /// The machine's [`Image`].
    Image,
    /// A copy-on-write view of this qcow2 or raw file.
    File(PathBuf),
    /// This many GiB of nothing.
    Blank(u32),
}

#[derive(Clone, Debug)]
pub struct Hardware {
    pub memory_mib: u32,
    pub firmware: Firmware,
    /// `/dev/vda`, with the serial number `boot`.
    pub boot_disk: BootDisk,
    /// Raw files, written in place: `/dev/vdb` and on, with the serial numbers `disk1` and on.
    pub disks: Vec<PathBuf>,
    pub cdrom: Option<PathBuf>,
    /// Tries the first interface before the disk.
    pub network_boot: bool,
    /// Starts QEMU anew when the guest restarts. Its emulator keeps the code of the last system, and
    /// another kernel on those pages can crawl for many minutes.
    pub restarts_cold: bool,
    pub qemu_args: Vec<String>,
}

impl Default for Hardware {
    fn default() -> Self {
        Self {
            memory_mib: 4096,
            firmware: Firmware::Bios,
            boot_disk: BootDisk::Image,
            disks: Vec::new(),
            cdrom: None,
            network_boot: false,
            restarts_cold: false,
            qemu_args: Vec::new(),
        }
    }
}

/// `kvm` if a short boot has proved that it works on this host, else `tcg`.
pub fn accelerator() -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    let probe = Recipe::new("accelerator")
        .arg(Image::debian12().stock().vm_root())
        .arg(boot);
    fs::read_to_string(probe.build().join("name")).unwrap()
}

impl Guest {
    /// A virtual machine's boot disk, as qcow2.
    pub fn boot_disk(&self) -> PathBuf {
        self.folder.join("boot.qcow2")
    }
}

pub(crate) fn format(guest: &Guest, hardware: &Hardware) {
    assert!(
        guest.spec.files.is_empty(),
        "a virtual machine takes `before`, not `file`"
    );
    let mut create = Command::new("qemu-img");
    create
        .args(["create", "-f", "qcow2"])
        .arg(guest.boot_disk());
    match &hardware.boot_disk {
        BootDisk::Image => create
            .args(["-F", "qcow2", "-b"])
            .arg(guest.spec.image.disk()),
        BootDisk::File(file) => create.args(["-F", &disk_format(file), "-b"]).arg(file),
        BootDisk::Blank(gib) => create.arg(format!("{gib}G")),
    };
    create.run();
    if let Some((_, variables)) = ovmf(hardware.firmware) {
        fs::copy(variables, guest.folder.join("variables.fd")).unwrap();
    }
    if let Some(seed) = &guest.spec.seed {
        let folder = guest.folder.join("seed");
        fs::create_dir_all(&folder).unwrap();
        seed.iter()
            .for_each(|(name, content)| fs::write(folder.join(name), content).unwrap());
        Command::new("xorrisofs")
            .args(["-R", "-V", "cidata", "-o"])
            .arg(folder.with_extension("iso"))
            .arg(folder)
            .run();
    }
}

fn disk_format(file: &Path) -> String {
    let info = Command::new("qemu-img")
        .args(["info", "--output=json"])
        .arg(file)
        .run();
    serde_json::from_str::<Value>(&info).unwrap()["format"]
        .as_str()
        .unwrap()
        .into()
}

/// The firmware's code and initial variables.
fn ovmf(firmware: Firmware) -> Option<(&'static str, &'static str)> {
    match firmware {
        Firmware::Bios => None,
        Firmware::Uefi => Some((
            "/usr/share/OVMF/OVMF_CODE_4M.fd",
            "/usr/share/OVMF/OVMF_VARS_4M.fd",
        )),
        Firmware::SecureBoot => Some((
            "/usr/share/OVMF/OVMF_CODE_4M.ms.fd",
            "/usr/share/OVMF/OVMF_VARS_4M.ms.fd",
        )),
    }
}

pub(crate) fn boot(guest: &Guest, hardware: &Hardware) -> Command {
    let accelerator = accelerator();
    // Emulating vector and string instructions is slower than doing without them.
    let cpu = if accelerator == "kvm" {
        "host"
    } else {
        "qemu64"
    };
    let launcher = guest.cgroup.join("launcher");
    let mut qemu = guest.sandbox.command_in(&launcher, "sh");
    let script = if hardware.restarts_cold {
        r#"while "$@" -no-reboot -trace qemu_system_shutdown_request -D ended && ! test -s ended; do :; done"#
    } else {
        r#"exec "$@""#
    };
    qemu.args(["-c", script, "sh", "qemu-system-x86_64"]);
    qemu.current_dir(&guest.folder).args([
        "-nodefaults",
        "-display",
        "none",
        "-serial",
        "stdio",
        "-machine",
        "q35",
    ]);
    qemu.args([
        "-accel",
        &accelerator,
        "-cpu",
        cpu,
        "-m",
        &hardware.memory_mib.to_string(),
    ]);
    qemu.args(["-device", "virtio-rng-pci", "-device", "virtio-serial-pci"]);
    qemu.args(["-chardev", "socket,id=agent,path=agent,server=on,wait=off"]);
    qemu.args([
        "-device",
        "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
    ]);
    if let Some((code, _)) = ovmf(hardware.firmware) {
        qemu.args([
            "-drive",
            &format!("if=pflash,format=raw,readonly=on,file={code}"),
        ]);
        qemu.args([
            "-drive",
            "if=pflash,format=raw,file=variables.fd",
            "-global",
            "driver=cfi.pflash01,property=secure,value=on",
        ]);
    }

    let mut disk = |id: &str, drive: &str, device: &str| {
        qemu.args([
            "-drive",
            &format!("if=none,cache=unsafe,id={id},{drive}"),
            "-device",
            &format!("virtio-blk-pci,drive={id},serial={id}{device}"),
        ]);
    };
    disk("boot", "format=qcow2,file=boot.qcow2", ",bootindex=2");
    for (index, file) in hardware.disks.iter().enumerate() {
        disk(
            &format!("disk{}", index + 1),
            &format!("format=raw,file={}", file.display()),
            "",
        );
    }
    if guest.spec.seed.is_some() {
        disk("seed", "format=raw,readonly=on,file=seed.iso", "");
    }
    if let Some(file) = &hardware.cdrom {
        qemu.args([
            "-drive",
            &format!(
                "if=none,id=cdrom,media=cdrom,format=raw,file={}",
                file.display()
            ),
        ]);
        qemu.args([
            "-device",
            "virtio-scsi-pci",
            "-device",
            "scsi-cd,drive=cdrom",
        ]);
    }

    for (index, nic) in guest.spec.nics.iter().enumerate() {
        let tap =
            r#"ip link show "$0" || ip tuntap add "$0" mode tap; ip link set "$0" master br0 up"#;
        guest
            .sandbox
            .command("sh")
            .args(["-ec", tap, &nic.port])
            .run();
        let boot = if hardware.network_boot && index == 0 {
            "bootindex=1"
        } else {
            "romfile="
        };
        qemu.args([
            "-netdev",
            &format!(
                "tap,id=net{index},ifname={},script=no,downscript=no",
                nic.port
            ),
        ]);
        qemu.args([
            "-device",
            &format!("virtio-net-pci,netdev=net{index},mac={},{boot}", nic.mac),
        ]);
    }
    qemu.args(&hardware.qemu_args);
    qemu
}

pub(crate) fn exec(guest: &Guest, env_args: &[&str], input: &[u8]) -> Ran {
    let _only_client = guest.agent.lock();
    let run = || -> io::Result<Ran> {
        let mut agent = Agent::connect(&guest.folder.join("agent"))?;
        let input = BASE64_STANDARD.encode([input, b"\n"].concat());
        // The agent refuses empty input, so it gets a line break more, which `head` takes off
        // again.
        let argv = [&["-c", r#"head -c -1 | env "$@""#, "sh"], env_args].concat();
        let request =
            json!({"path": "/bin/sh", "arg": argv, "input-data": input, "capture-output": true});
        let process = agent.call("guest-exec", request)?;
        let start = Instant::now();
        loop {
            thread::sleep(
                (start.elapsed() / 2).clamp(Duration::from_millis(300), Duration::from_secs(3)),
            );
            let status = agent.call("guest-exec-status", process.clone())?;
            if status["exited"] == true {
                let text = |key: &str| {
                    BASE64_STANDARD
                        .decode(status[key].as_str().unwrap_or_default())
                        .unwrap()
                };
                let [stdout, stderr] =
                    ["out-data", "err-data"].map(|key| String::from_utf8_lossy(&text(key)).into());
                let code = status["exitcode"].as_i64().unwrap_or(-1) as i32;
                return Ok(Ran {
                    command: String::new(),
                    code,
                    stdout,
                    stderr,
                });
            }
        }
    };
    run().unwrap_or_else(|error| {
        Ran::unreachable("", format!("no answer from the guest agent: {error}"))
    })
}

struct Agent(BufReader<UnixStream>);

impl Agent {
    /// Skips whatever an earlier client left unread.
    fn connect(socket: &Path) -> io::Result<Self> {
        let mut agent = Self(BufReader::new(UnixStream::connect(socket)?));
        let id = getrandom::u32().unwrap();
        agent
            .0
            .get_ref()
            .set_read_timeout(Some(Duration::from_secs(10)))?;
        agent.send("guest-sync", json!({"id": id}))?;
        while agent.receive()?["return"] != id {}
        agent
            .0
            .get_ref()
            .set_read_timeout(Some(Duration::from_secs(45)))?;
        Ok(agent)
    }

    fn call(&mut self, command: &str, arguments: Value) -> io::Result<Value> {
        self.send(command, arguments)?;
        let answer = self.receive()?;
        answer
            .get("return")
            .cloned()
            .ok_or_else(|| io::Error::other(answer.to_string()))
    }

    fn send(&mut self, command: &str, arguments: Value) -> io::Result<()> {
        self.0.get_ref().write_all(
            format!("{}\n", json!({"execute": command, "arguments": arguments})).as_bytes(),
        )
    }

    fn receive(&mut self) -> io::Result<Value> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}
