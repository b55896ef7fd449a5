//! The line between a client and a registry, which can be long, cut or crowded.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use cozybake_lab::Lab;

/// With pieces of 256 KiB, up to 16 MiB are under way on one connection.
const PIECES_UNDER_WAY: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct State {
    pub round_trip: Duration,
    /// The line is dead once it has carried this many bytes.
    pub cut_at: Option<usize>,
    /// Until then, every request gets 429.
    pub crowded_until: Option<Instant>,
    pub carried: usize,
}

pub struct Line {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Line {
    /// Listens one port above the registry.
    pub fn to(lab: &Lab, registry: u16) -> Self {
        let (port, state) = (registry + 1, Arc::<Mutex<State>>::default());
        let shared = state.clone();
        lab.inside(|| {
            let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
            thread::spawn(move || {
                for client in listener.incoming().map_while(Result::ok) {
                    let state = shared.clone();
                    thread::spawn(move || connect(&client, registry, &state));
                }
            });
        });
        Self { port, state }
    }

    pub fn set(&self, state: State) {
        *self.state.lock().unwrap() = state;
    }

    /// Since it was last set.
    pub fn carried(&self) -> usize {
        self.state.lock().unwrap().carried
    }
}

fn connect(mut client: &TcpStream, registry: u16, state: &Mutex<State>) -> io::Result<()> {
    let now = *state.lock().unwrap();
    if now.crowded_until.is_some_and(|end| Instant::now() < end) {
        client.read_exact(&mut [0])?;
        client.write_all(b"HTTP/1.1 429 \r\nConnection: close\r\nContent-Length: 0\r\n\r\n")?;
        return io::copy(&mut client, &mut io::sink()).map(drop);
    }
    // TCP's handshake.
    thread::sleep(now.round_trip);
    let server = TcpStream::connect(("127.0.0.1", registry))?;
    thread::scope(|scope| {
        scope.spawn(|| carry(client, &server, state));
        carry(&server, client, state)
    })
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, under_way) = mpsc::sync_channel::<(Instant, Vec<u8>)>(PIECES_UNDER_WAY);
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, piece) in under_way {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if to.write_all(&piece).is_err() {
                    break;
                }
            }
            to.shutdown(Shutdown::Both)
        });
        let mut buffer = vec![0; 1 << 18];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let now = {
                let mut state = state.lock().unwrap();
                state.carried += count;
                *state
            };
            let piece = (
                Instant::now() + now.round_trip / 2,
                buffer[..count].to_vec(),
            );
            if now.cut_at.is_some_and(|most| now.carried > most) || sender.send(piece).is_err() {
                break;
            }
        }
        drop(sender);
    });
    Ok(())
}
