//! The servers that guests download from, each of which a scenario can break and mend.

use crate::sandbox::{LAB_IP, Sandbox};
use crate::shell::wait_for;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// Connections are closed without an answer, those under way included.
    Down,
    /// Each connection carries this many bytes a second.
    Slow(usize),
    /// Each connection is closed after this many bytes.
    CutAfter(usize),
    /// Each connection goes silent after this many bytes, and stays so even when the fault is
    /// mended.
    HangAfter(usize),
}

#[derive(Default)]
struct State {
    fault: Fault,
    hits: usize,
    requests: Vec<String>,
}

pub struct Service {
    port: u16,
    listener: TcpListener,
    state: Arc<Mutex<State>>,
}

impl Service {
    /// Serves a folder over HTTP.
    pub(crate) fn files(sandbox: &Sandbox, port: u16, folder: PathBuf) -> Self {
        Self::start(sandbox, port, move |connection| {
            serve_file(connection, &folder)
        })
    }

    /// Stands in front of a server on the lab's loopback.
    pub(crate) fn relay(sandbox: &Sandbox, port: u16, upstream: u16) -> Self {
        Self::start(sandbox, port, move |connection| {
            let server = TcpStream::connect(("127.0.0.1", upstream))?;
            let client = connection.stream.try_clone()?;
            thread::scope(|scope| {
                scope.spawn(|| {
                    io::copy(&mut &client, &mut &server)
                        .and_then(|_| server.shutdown(Shutdown::Write))
                });
                io::copy(&mut &server, connection).ok();
                client.shutdown(Shutdown::Both)
            })
        })
    }

    fn start(
        sandbox: &Sandbox,
        port: u16,
        handle: impl Fn(&mut Connection) -> io::Result<()> + Clone + Send + 'static,
    ) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let listener = sandbox.inside(|| {
            let listener = TcpListener::bind((LAB_IP, port)).unwrap();
            let (accepting, state) = (listener.try_clone().unwrap(), state.clone());
            thread::spawn(move || {
                for stream in accepting.incoming().map_while(Result::ok) {
                    let (handle, state) = (handle.clone(), state.clone());
                    thread::spawn(move || {
                        handle(&mut Connection {
                            stream,
                            state,
                            sent: 0,
                        })
                    });
                }
            });
            listener
        });
        Self {
            port,
            listener,
            state,
        }
    }

    /// `HOST:PORT`
    pub fn address(&self) -> String {
        format!("{LAB_IP}:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }

    pub fn set(&self, fault: Fault) {
        let mut state = self.state.lock().unwrap();
        (state.fault, state.hits) = (fault, 0);
    }

    /// Waits until the fault that was last set has struck a connection.
    #[track_caller]
    pub fn wait_hit(&self) {
        wait_for(&format!("a client of {}", self.address()), || {
            match self.state.lock().unwrap().hits {
                0 => Err("the fault has struck nobody".into()),
                _ => Ok(()),
            }
        });
    }

    /// The paths asked for so far. The registry records none.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both).ok();
    }
}

struct Connection {
    stream: TcpStream,
    state: Arc<Mutex<State>>,
    sent: usize,
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let fault = self.state.lock().unwrap().fault.clone();
        let allowed = match fault {
            Fault::None => bytes.len(),
            Fault::Down => 0,
            Fault::Slow(rate) => rate.div_ceil(10),
            Fault::CutAfter(limit) | Fault::HangAfter(limit) => limit.saturating_sub(self.sent),
        };
        if allowed == 0 || matches!(fault, Fault::Slow(_)) {
            self.state.lock().unwrap().hits += 1;
        }
        let written = self.stream.write(&bytes[..allowed.min(bytes.len())])?;
        self.sent += written;
        match fault {
            Fault::Slow(rate) => {
                thread::sleep(Duration::from_secs_f64(written as f64 / rate as f64))
            }
            Fault::HangAfter(_) if written == 0 => {
                drop(io::copy(&mut self.stream, &mut io::sink()))
            }
            _ => {}
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn serve_file(connection: &mut Connection, folder: &Path) -> io::Result<()> {
    let lines = BufReader::new(&connection.stream)
        .lines()
        .map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let mut words = head.first().into_iter().flat_map(|line| line.split(' '));
    let (Some(method), Some(target)) = (words.next(), words.next()) else {
        return Ok(());
    };
    let path = percent_encoding::percent_decode_str(target)
        .decode_utf8_lossy()
        .to_string();
    connection.state.lock().unwrap().requests.push(path.clone());

    let mut answer = |status: &str, length: u64| {
        connection.write_all(
            format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n")
                .as_bytes(),
        )
    };
    let path = folder.join(path.trim_start_matches('/'));
    if !path.is_file() {
        return answer("404 Not Found", 0);
    }
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let resume = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("range: bytes=")?
            .strip_suffix('-')?
            .parse()
            .ok()
    });
    match resume {
        None => answer("200 OK", size)?,
        Some(from) if from >= size => {
            return answer(
                &format!("416 Range Not Satisfiable\r\nContent-Range: bytes */{size}"),
                0,
            );
        }
        Some(from) => {
            file.seek(SeekFrom::Start(from))?;
            answer(
                &format!(
                    "206 Partial Content\r\nContent-Range: bytes {from}-{}/{size}",
                    size - 1
                ),
                size - from,
            )?;
        }
    }
    if method == "GET" {
        io::copy(&mut file, connection)?;
    }
    Ok(())
}
