//! The machines' network, which needs no root: a QEMU without a guest is their router, and
//! forwards ports of this machine's loopback to them.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use anyhow::{Context, Result};

use super::switch;
use crate::cluster::Cluster;
use crate::deliver::image::emulator::Emulator;
use crate::deliver::image::process::Process;

const NETWORK: Ipv4Addr = host(0);
pub const PREFIX: u8 = 24;
pub const GATEWAY: Ipv4Addr = host(2);
pub const NAME_SERVER: Ipv4Addr = host(3);
pub const VIP: Ipv4Addr = host(9);
pub const BALANCED: &str = "192.168.207.200-192.168.207.250";
/// Taken if it is free, so that a bookmark keeps working.
const USUAL_HTTPS_PORT: u16 = 8443;
/// In each machine's folder, and for the router in the trial's own.
pub const SOCKET: &str = "port";

const fn host(number: u8) -> Ipv4Addr {
    Ipv4Addr::new(192, 168, 207, number)
}

/// Of the machine at this index.
pub fn address(index: usize) -> Ipv4Addr {
    host(100 + index as u8)
}

pub fn mac(index: usize) -> String {
    let start = switch::MAC_START.map(|byte| format!("{byte:02x}:"));
    format!("{}{index:02x}", start.concat())
}

/// On this machine's loopback.
pub struct Ports {
    pub api: u16,
    pub https: u16,
    /// One for each machine.
    pub ssh: Vec<u16>,
}

impl Ports {
    pub fn choose(machines: usize) -> Result<Self> {
        // Each is held until all are known, so that no two are the same.
        let mut held = Vec::new();
        let mut take = |wish| {
            let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
            let listener = listen(wish).or_else(|_| listen(0));
            let listener = listener.context("looking for a free port")?;
            let port = listener.local_addr()?.port();
            held.push(listener);
            anyhow::Ok(port)
        };
        Ok(Self {
            https: take(USUAL_HTTPS_PORT)?,
            api: take(0)?,
            ssh: (0..machines).map(|_| take(0)).collect::<Result<_>>()?,
        })
    }
}

/// Returns once every machine can plug in. Each has a folder in `folder`, named by its index.
pub fn start(
    emulator: &Emulator,
    cluster: &Cluster,
    ports: &Ports,
    folder: &Path,
) -> Result<Process> {
    let mut router = format!("user,id=router,ipv6=off,net={NETWORK}/{PREFIX}");
    let mut forward = |port, index, target| {
        router += &format!(",hostfwd=tcp:127.0.0.1:{port}-{}:{target}", address(index));
    };
    for (index, machine) in cluster.machines.iter().enumerate() {
        forward(ports.ssh[index], index, 22);
        if machine.is_founder {
            forward(ports.api, index, cluster.config.api.port());
            forward(ports.https, index, 443);
        }
    }
    let mut qemu = emulator.bare(folder);
    qemu.args(["-machine", "none"]);
    let mut plug = |id: &str, device: String| {
        let port = format!("hubport,id=to-{id},hubid=0,netdev={id}");
        qemu.args(["-netdev", &device, "-netdev", &port]);
    };
    plug("router", router);
    let wire = format!("stream,id=wire,server=on,addr.type=unix,addr.path={SOCKET}");
    plug("wire", wire);

    let mut router = Process::start(&mut qemu)?;
    while !folder.join(SOCKET).exists() {
        let has_ended = router.has_ended();
        let has_ended = has_ended.context("making the network, which takes QEMU 7.2 or later")?;
        anyhow::ensure!(!has_ended, "the network's QEMU has ended");
    }
    let plug_in = || {
        let listen = |index| UnixListener::bind(folder.join(format!("{index}/{SOCKET}")));
        let machines = (0..cluster.machines.len()).map(listen);
        let machines = machines.collect::<Result<_, _>>()?;
        switch::start(machines, UnixStream::connect(folder.join(SOCKET))?);
        anyhow::Ok(())
    };
    plug_in().with_context(|| format!("making the network in {}", folder.display()))?;
    Ok(router)
}
