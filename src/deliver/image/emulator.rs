//! QEMU itself, and the hardware that every guest has.

use std::io::{BufRead, BufReader, Write};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use anyhow::{Context, Result};
use serde_json::Value;

use super::disk;
use super::process::Process;
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;

/// The files that a guest boots from, in its folder.
pub const DISK: &str = "disk.qcow2";
pub const SEED: &str = "seed.iso";
const ARM_FIRMWARE: [&str; 4] = [
    "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd",
    "/usr/share/edk2/aarch64/QEMU_EFI.fd",
    "/usr/share/qemu/edk2-aarch64-code.fd",
    "/opt/homebrew/share/qemu/edk2-aarch64-code.fd",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Accelerator {
    Hardware,
    Software,
}

impl Accelerator {
    /// How long a guest may take to reach cloud-init.
    pub fn boot_seconds(self) -> u64 {
        if self == Self::Hardware { 90 } else { 30 * 60 }
    }
}

pub struct Hardware {
    pub accelerator: Accelerator,
    pub cpus: usize,
    pub memory_mib: u64,
}

pub struct Emulator {
    architecture: Architecture,
    program: PathBuf,
    firmware: Option<PathBuf>,
}

impl Emulator {
    /// Before anything is downloaded.
    pub fn find(architecture: Architecture, firmware: Option<&Path>) -> Result<Self> {
        let is_arm = architecture == Architecture::Arm64;
        let package = if is_arm {
            "qemu-system-arm"
        } else {
            "qemu-system-x86"
        };
        let name = format!("qemu-system-{}", architecture.machine());
        let program = find_program(&name, package, "qemu-kvm")?;
        find_program(disk::PROGRAM, "qemu-utils", "qemu-img")?;
        let firmware = match firmware {
            Some(path) if path.is_file() => Some(path::absolute(path)?),
            Some(path) => {
                return Err(bad_input(
                    format!("there is no file {}", path.display()),
                    "check `--firmware`",
                ));
            }
            None if is_arm => {
                let found = ARM_FIRMWARE
                    .iter()
                    .map(PathBuf::from)
                    .find(|path| path.exists());
                Some(found.context(
                    "arm64 needs UEFI firmware: install the package qemu-efi-aarch64 (Debian, \
                     Ubuntu) or edk2-aarch64 (Fedora), or add `--firmware FILE`",
                )?)
            }
            None => None,
        };
        Ok(Self {
            architecture,
            program,
            firmware,
        })
    }

    /// With no devices at all. Paths in its arguments start from `folder`.
    pub fn bare(&self, folder: &Path) -> Command {
        let mut qemu = Command::new(&self.program);
        qemu.current_dir(folder)
            .args(["-nodefaults", "-display", "none"]);
        qemu
    }

    /// One that boots the [`DISK`] and the [`SEED`] in `folder`. It has no network card yet.
    pub fn guest(&self, hardware: &Hardware, folder: &Path, console: &Path) -> Command {
        let (accelerator, cpu) = match hardware.accelerator {
            Accelerator::Hardware if cfg!(target_os = "macos") => ("hvf", "host"),
            Accelerator::Hardware => ("kvm", "host"),
            // Emulated, string instructions and five levels of page tables only slow a guest down.
            Accelerator::Software if self.architecture == Architecture::Amd64 => {
                ("tcg", "max,erms=off,fsrm=off,la57=off")
            }
            Accelerator::Software => ("tcg", "max"),
        };
        let machine = if self.architecture == Architecture::Arm64 {
            "virt"
        } else {
            "q35"
        };
        let mut qemu = self.bare(folder);
        for (flag, value) in [
            ("-machine", machine),
            ("-accel", accelerator),
            ("-cpu", cpu),
            ("-smp", &hardware.cpus.to_string()),
            ("-m", &hardware.memory_mib.to_string()),
            ("-qmp", "stdio"),
            // So that cloud-init never looks for a metadata service, which would be that of this
            // machine.
            ("-smbios", "type=1,serial=ds=nocloud"),
            ("-drive", &drive("disk", DISK, "qcow2")),
            ("-device", "virtio-blk-pci,drive=disk,bootindex=1"),
            (
                "-drive",
                &format!("if=virtio,file={SEED},format=raw,readonly=on"),
            ),
            ("-device", "virtio-rng-pci"),
            ("-chardev", &log("console", console)),
            ("-serial", "chardev:console"),
        ] {
            qemu.args([flag, value]);
        }
        // Some boot loaders hang without a display adapter.
        if machine == "q35" {
            qemu.args(["-vga", "std"]);
        }
        if let Some(firmware) = &self.firmware {
            qemu.arg("-bios").arg(firmware);
        }
        qemu
    }
}

/// The disk is worthless after a crash, so flushes may be skipped. A failed write must not be.
pub fn drive(id: &str, file: &str, format: &str) -> String {
    format!("if=none,id={id},file={file},format={format},cache=unsafe,discard=unmap,werror=stop")
}

/// A character device that appends to a file.
pub fn log(id: &str, file: &Path) -> String {
    let path = file.display().to_string().replace(',', ",,");
    format!("file,id={id},append=on,path={path}")
}

/// QEMU pauses a guest whose disk cannot be written, and tells only its monitor.
pub fn disk_errors(qemu: &mut Process) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    // If QEMU has already ended, its own message is the one to show.
    let _ = writeln!(
        qemu.child.stdin.as_mut().expect("it is piped"),
        r#"{{"execute": "qmp_capabilities"}}"#
    );
    let lines = BufReader::new(qemu.child.stdout.take().expect("it is piped")).lines();
    thread::spawn(move || {
        let events = lines
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        let mut errors = events.filter(|event| {
            event["event"] == "BLOCK_IO_ERROR" && event["data"]["action"] == "stop"
        });
        errors.try_for_each(|event| {
            sender.send(
                event["data"]["reason"]
                    .as_str()
                    .unwrap_or("I/O error")
                    .into(),
            )
        })
    });
    receiver
}

pub(super) fn find_program(name: &str, deb: &str, rpm: &str) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path)
        .map(|folder| folder.join(name))
        .find(|file| file.is_file());
    let found = found.with_context(|| {
        format!(
            "{name} is not installed: install the package {deb} (Debian, Ubuntu), {rpm} (Fedora) or qemu (Homebrew)"
        )
    })?;
    Ok(path::absolute(found)?)
}
