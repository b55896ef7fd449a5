//! An Ethernet switch between QEMU's sockets. QEMU's own hub would show the router what machines
//! send each other, and the router would reset those connections.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

/// A machine's MAC address is this, and then its index.
pub const MAC_START: [u8; 5] = [0x52, 0x54, 0x00, 0xc0, 0x2b];
/// Past this many, frames for a machine that does not read are dropped.
const QUEUED_FRAMES: usize = 1024;
/// On the socket, each frame follows its length.
const HEADER: usize = 4;

/// The machines' ports by their index, and then the router's.
type Ports = Arc<Vec<SyncSender<Vec<u8>>>>;

/// It runs until the program ends.
pub fn start(machines: Vec<UnixListener>, router: UnixStream) {
    let channels = (0..=machines.len()).map(|_| mpsc::sync_channel(QUEUED_FRAMES));
    let (ports, mut queues): (Vec<_>, Vec<_>) = channels.unzip();
    let ports = Arc::new(ports);
    let (own, queue, all) = (machines.len(), queues.remove(machines.len()), ports.clone());
    thread::spawn(move || serve(router, own, queue, &all));
    for (own, (listener, queue)) in machines.into_iter().zip(queues).enumerate() {
        let all = ports.clone();
        thread::spawn(move || serve(listener.accept()?.0, own, queue, &all));
    }
}

/// Ends with an error when that QEMU does, which the trial notices by itself.
fn serve(
    socket: UnixStream,
    own: usize,
    queue: Receiver<Vec<u8>>,
    ports: &Ports,
) -> io::Result<()> {
    let mut writer = socket.try_clone()?;
    thread::spawn(move || queue.iter().try_for_each(|frame| writer.write_all(&frame)));
    let mut reader = BufReader::new(socket);
    loop {
        let mut header = [0; HEADER];
        reader.read_exact(&mut header)?;
        let mut frame = header.to_vec();
        frame.resize(HEADER + u32::from_be_bytes(header) as usize, 0);
        reader.read_exact(&mut frame[HEADER..])?;
        for (index, port) in ports.iter().enumerate() {
            if index != own && is_for(&frame[HEADER..], index, ports.len() - 1) {
                port.try_send(frame.clone()).ok();
            }
        }
    }
}

fn is_for(frame: &[u8], port: usize, router: usize) -> bool {
    let is_multicast = frame.first().is_some_and(|byte| byte & 1 == 1);
    match frame.strip_prefix(&MAC_START) {
        Some([index, ..]) => usize::from(*index) == port,
        _ => is_multicast || port == router,
    }
}
