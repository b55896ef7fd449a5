//! The one boot. It needs no root: the network is QEMU's user-mode one, and nothing can connect to
//! the guest.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::Options;
use super::disk::{self, Source};
use super::process::Process;
use super::report::{Report, indented};
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;

pub(super) const DISK: &str = "disk.qcow2";
pub(super) const SEED: &str = "seed.iso";
const ARM_FIRMWARE: [&str; 4] = [
    "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd",
    "/usr/share/edk2/aarch64/QEMU_EFI.fd",
    "/usr/share/qemu/edk2-aarch64-code.fd",
    "/opt/homebrew/share/qemu/edk2-aarch64-code.fd",
];

#[derive(Clone, Copy, PartialEq)]
enum Accelerator {
    Hardware,
    Software,
}

impl Accelerator {
    /// How long a guest may take to reach cloud-init.
    fn boot_seconds(self) -> u64 {
        if self == Self::Hardware { 90 } else { 30 * 60 }
    }
}

pub(super) struct Emulator<'a> {
    options: &'a Options,
    program: PathBuf,
    firmware: Option<PathBuf>,
}

impl<'a> Emulator<'a> {
    /// Before anything is downloaded.
    pub fn find(options: &'a Options) -> Result<Self> {
        let is_arm = options.arch == Architecture::Arm64;
        let package = if is_arm {
            "qemu-system-arm"
        } else {
            "qemu-system-x86"
        };
        let name = format!("qemu-system-{}", options.arch.machine());
        let program = find_program(&name, package, "qemu-kvm")?;
        find_program(disk::PROGRAM, "qemu-utils", "qemu-img")?;
        let firmware = match &options.firmware {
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
            options,
            program,
            firmware,
        })
    }

    /// Leaves the sealed [`DISK`] in `scratch`, which holds the [`SEED`].
    pub fn boot(&self, base: &Source, scratch: &Path) -> Result<Report> {
        // /dev/kvm can exist and yet hang a guest, as on some nested hosts, so only a boot proves
        // it.
        if !self.options.emulate && self.options.arch.machine() == env::consts::ARCH {
            say_line!("booting the base image");
            if let Some(report) = self.try_boot(Accelerator::Hardware, base, scratch)? {
                return Ok(report);
            }
            say_line!(
                "warning: the guest did not boot with hardware acceleration; `--emulate` skips this try"
            );
        }
        say_line!("booting the base image under emulation, which is slow");
        Ok(self
            .try_boot(Accelerator::Software, base, scratch)?
            .expect("under emulation a failed boot is an error"))
    }

    /// Nothing, if emulation may yet succeed.
    fn try_boot(
        &self,
        accelerator: Accelerator,
        base: &Source,
        scratch: &Path,
    ) -> Result<Option<Report>> {
        base.overlay(&scratch.join(DISK), self.options.size)?;
        // Apart from the disk, so that they are still written when that fills its file system.
        let logs = tempfile::tempdir()?;
        let mut report = Report::default();
        match self.watch(accelerator, scratch, logs.path(), &mut report) {
            Ok(()) => Ok(Some(report)),
            Err(Stopped::Guest(_))
                if accelerator == Accelerator::Hardware && !report.has_booted =>
            {
                Ok(None)
            }
            Err(Stopped::Guest(error)) => {
                let console = String::from_utf8_lossy(
                    &fs::read(logs.path().join("console")).unwrap_or_default(),
                )
                .into_owned();
                let lines: Vec<_> = console
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .collect();
                let tail = if lines.is_empty() {
                    " (it is empty)".into()
                } else {
                    indented(&lines[lines.len().saturating_sub(15)..])
                };
                Err(report
                    .failure()
                    .unwrap_or_else(|| anyhow!("{error:#}\nThe guest's console ends:{tail}")))
            }
            Err(Stopped::Host(error)) => Err(error),
        }
    }

    fn watch(
        &self,
        accelerator: Accelerator,
        scratch: &Path,
        logs: &Path,
        report: &mut Report,
    ) -> Result<(), Stopped> {
        let port = File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(logs.join("report"))?;
        let (mut port, mut line) = (BufReader::new(port), Vec::new());
        let mut qemu = Process::start(&mut self.command(accelerator, scratch, logs))?;
        let (disk_errors, start) = (disk_errors(&mut qemu), Instant::now());
        loop {
            let has_ended = qemu.has_ended();
            super::process::stop_if_interrupted()?;
            if let Ok(reason) = disk_errors.try_recv() {
                return Err(anyhow!(
                    "writing the guest's disk in {}: {reason}",
                    scratch.display()
                )
                .into());
            }
            while port.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                report
                    .add(String::from_utf8_lossy(&line).trim_end())
                    .iter()
                    .for_each(|news| say_line!("{news}"));
                line.clear();
            }
            let outcome =
                has_ended.and_then(|has_ended| self.judge(report, has_ended, accelerator, start));
            if outcome.map_err(Stopped::Guest)? {
                return Ok(());
            }
        }
    }

    /// Whether the bake is over and has succeeded.
    fn judge(
        &self,
        report: &Report,
        has_ended: bool,
        accelerator: Accelerator,
        start: Instant,
    ) -> Result<bool> {
        let seconds = start.elapsed().as_secs();
        match report.failure() {
            Some(failure) => Err(failure),
            None if has_ended && !report.is_sealed => {
                bail!("the guest powered off before it was finished")
            }
            None if !report.has_booted && seconds > accelerator.boot_seconds() => {
                bail!(
                    "cloud-init did not start: the base must be a cloud image for {} that reads a NoCloud seed",
                    self.options.arch
                )
            }
            None if !has_ended && seconds >= u64::from(self.options.timeout) * 60 => {
                bail!(
                    "the guest was not finished after {} minutes; `--timeout` allows more",
                    self.options.timeout
                )
            }
            None => Ok(has_ended),
        }
    }

    fn command(&self, accelerator: Accelerator, scratch: &Path, logs: &Path) -> Command {
        let (accelerator, cpu) = match accelerator {
            Accelerator::Hardware => (
                if cfg!(target_os = "macos") {
                    "hvf"
                } else {
                    "kvm"
                },
                "host",
            ),
            Accelerator::Software => ("tcg", "max"),
        };
        let machine = if self.options.arch == Architecture::Arm64 {
            "virt"
        } else {
            "q35"
        };
        let cpus = thread::available_parallelism().map_or(1, |count| count.get().min(4));
        let log = |name| {
            format!(
                "file,id={name},append=on,path={}",
                logs.join(name).display().to_string().replace(',', ",,")
            )
        };
        let mut qemu = Command::new(&self.program);
        qemu.current_dir(scratch).arg("-nodefaults");
        for (flag, value) in [
            ("-machine", machine),
            ("-accel", accelerator),
            ("-cpu", cpu),
            ("-smp", &cpus.to_string()),
            ("-m", "2048"),
            ("-display", "none"),
            ("-qmp", "stdio"),
            // So that cloud-init never looks for a metadata service, which would be that of this
            // machine.
            ("-smbios", "type=1,serial=ds=nocloud"),
            // The disk is worthless after a crash, so flushes may be skipped. A failed write must
            // not be.
            (
                "-drive",
                &format!(
                    "if=none,id=disk,file={DISK},format=qcow2,cache=unsafe,discard=unmap,werror=stop"
                ),
            ),
            ("-device", "virtio-blk-pci,drive=disk,bootindex=1"),
            (
                "-drive",
                &format!("if=virtio,file={SEED},format=raw,readonly=on"),
            ),
            ("-nic", "user,model=virtio-net-pci,ipv6=off"),
            ("-device", "virtio-rng-pci"),
            ("-device", "virtio-serial-pci"),
            ("-chardev", &log("report")),
            ("-device", "virtserialport,chardev=report,name=cozybake"),
            ("-chardev", &log("console")),
            ("-serial", "chardev:console"),
        ] {
            qemu.args([flag, value]);
        }
        // Some boot loaders hang without a display adapter.
        if machine == "q35" {
            qemu.args(["-vga", "std"]);
        }
        qemu.args(
            self.firmware
                .iter()
                .flat_map(|path| [Path::new("-bios"), path]),
        );
        qemu
    }
}

/// Whose fault it was. Only the guest's can depend on the accelerator.
enum Stopped {
    Guest(anyhow::Error),
    Host(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Stopped {
    fn from(error: E) -> Self {
        Self::Host(error.into())
    }
}

/// QEMU pauses a guest whose disk cannot be written, and tells only its monitor.
fn disk_errors(qemu: &mut Process) -> Receiver<String> {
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
            event["event"] == "BLOCK_IO_ERROR" && event["data"]["device"] == "disk"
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
