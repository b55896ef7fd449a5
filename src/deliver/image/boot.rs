//! The one boot. It needs no root: the network is QEMU's user-mode one, and nothing can connect to
//! the guest.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, thread};

use anyhow::{Result, anyhow, bail};

use super::Options;
use super::disk::Source;
use super::emulator::{self, Accelerator, DISK, Emulator, Hardware};
use super::process::Process;
use super::report::{Report, indented};

pub(super) struct Boot<'a> {
    options: &'a Options,
    emulator: Emulator,
}

impl<'a> Boot<'a> {
    /// Before anything is downloaded.
    pub fn prepare(options: &'a Options) -> Result<Self> {
        let emulator = Emulator::find(options.arch, options.firmware.as_deref())?;
        Ok(Self { options, emulator })
    }

    /// Leaves the sealed [`DISK`] in `scratch`, which holds the seed.
    pub fn run(&self, base: &Source, scratch: &Path) -> Result<Report> {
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
        let (disk_errors, start) = (emulator::disk_errors(&mut qemu), Instant::now());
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
        let hardware = Hardware {
            accelerator,
            cpus: thread::available_parallelism().map_or(1, |count| count.get().min(4)),
            memory_mib: 2048,
        };
        let mut qemu = self
            .emulator
            .guest(&hardware, scratch, &logs.join("console"));
        qemu.args(["-nic", "user,model=virtio-net-pci,ipv6=off"])
            .args(["-device", "virtio-serial-pci"])
            .args(["-chardev", &emulator::log("report", &logs.join("report"))])
            .args(["-device", "virtserialport,chardev=report,name=cozybake"]);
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
