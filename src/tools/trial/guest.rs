//! One virtual machine.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::mpsc::Receiver;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::network;
use crate::cluster::Machine;
use crate::deliver::bundle;
use crate::deliver::image::emulator::{self, Emulator, Hardware, SEED};
use crate::deliver::image::process::Process;
use crate::deliver::media::{self, Filesystem, Layout};
use crate::pipeline::Project;
use crate::tools::watch::one_line;

const CONSOLE: &str = "console";
const DATA_DISK_BYTES: u64 = 100 << 30;
/// Images name their default user differently, so the trial's key logs in as root.
const VENDOR_DATA: &str = "#cloud-config\ndisable_root: false\n";

pub struct Guest {
    name: String,
    qemu: Process,
    disk_errors: Receiver<String>,
    console: BufReader<File>,
    unfinished_line: Vec<u8>,
    /// When it must have printed something, until it has.
    silent_since: Option<Instant>,
    boot_seconds: u64,
}

pub fn write_seed(project: &Project, machine: &Machine, folder: &Path) -> Result<()> {
    let mut volume = media::seed(project, machine, Layout::Nocloud)?;
    volume.add("vendor-data", VENDOR_DATA)?;
    let bundle = bundle::Files::of(project)?;
    bundle.add_to(&mut volume)?;
    volume.write(&File::create_new(folder.join(SEED))?, Filesystem::Iso)
}

impl Guest {
    /// `folder` holds its disk, its seed and its port of the switch.
    pub fn start(
        emulator: &Emulator,
        hardware: &Hardware,
        machine: &Machine,
        folder: &Path,
    ) -> Result<Self> {
        let console = File::create_new(folder.join(CONSOLE))?;
        let mut qemu = emulator.guest(hardware, folder, Path::new(CONSOLE));
        let port = format!("stream,id=net,addr.type=unix,addr.path={}", network::SOCKET);
        let mac = machine.mac.as_ref().expect("the trial has given it one");
        let card = format!("virtio-net-pci,netdev=net,romfile=,mac={mac}");
        qemu.args(["-netdev", &port, "-device", &card]);
        for number in 0..machine.data_disks.len() {
            let id = format!("data{number}");
            File::create_new(folder.join(&id))?.set_len(DATA_DISK_BYTES)?;
            qemu.args(["-drive", &emulator::drive(&id, &id, "raw")]);
            qemu.args(["-device", &format!("virtio-blk-pci,drive={id},serial={id}")]);
        }
        let mut qemu = Process::start(&mut qemu)?;
        Ok(Self {
            name: machine.name.to_string(),
            disk_errors: emulator::disk_errors(&mut qemu),
            qemu,
            console: BufReader::new(console),
            unfinished_line: Vec::new(),
            silent_since: Some(Instant::now()),
            boot_seconds: hardware.accelerator.boot_seconds(),
        })
    }

    /// What its node program has said since the last call. It is an error if the machine is gone.
    pub fn news(&mut self) -> Result<Vec<String>> {
        let name = &self.name;
        let has_ended = self.qemu.has_ended();
        ensure!(
            !has_ended.with_context(|| format!("running {name}"))?,
            "{name} has powered off"
        );
        if let Ok(reason) = self.disk_errors.try_recv() {
            bail!("writing a disk of {name}: {reason}");
        }
        let (mut news, line) = (Vec::new(), &mut self.unfinished_line);
        while self.console.read_until(b'\n', line)? > 0 && line.ends_with(b"\n") {
            self.silent_since = None;
            if let Some((_, said)) = String::from_utf8_lossy(line).split_once("cozybake: ") {
                news.push(format!("{name}: {}", one_line(said)));
            }
            line.clear();
        }
        // /dev/kvm can open and yet hang a guest, as on some nested hosts.
        let silence = self.silent_since.map_or(0, |at| at.elapsed().as_secs());
        ensure!(
            silence <= self.boot_seconds,
            "{name} has printed nothing in {silence} s: either KVM does not work here, \
             or the image needs `--firmware`"
        );
        Ok(news)
    }
}
