//! Blobs on the wire, a piece at a time, so that memory does not grow with their size.

use std::fs::File;
use std::io::{self, BufRead, Read, Take};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures_util::{Stream, StreamExt, stream};
use oci_client::client::SizedStream;
use oci_client::errors::DigestError;
use tokio::time::timeout;

use super::{Answer, RUNTIME, SILENCE, SILENCE_WHILE_PUSHING};

const PIECE: u64 = 1 << 18;
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);
/// After the last byte, a registry may hash the whole blob and copy it to its storage.
const TIME_TO_STORE: Duration = Duration::from_secs(900);

pub fn timed_out() -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the registry timed out")
}

pub struct Download {
    body: SizedStream,
    piece: Bytes,
}

impl Download {
    pub fn new(body: SizedStream) -> Self {
        Self {
            body,
            piece: Bytes::new(),
        }
    }
}

impl BufRead for Download {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.piece.is_empty() {
            let next = RUNTIME.block_on(async { timeout(SILENCE, self.body.next()).await });
            match next.map_err(|_| timed_out())? {
                Some(Ok(piece)) => self.piece = piece,
                Some(Err(error)) if !is_wrong_digest(&error) => {
                    let cause = anyhow::Error::new(error).root_cause().to_string();
                    return Err(io::Error::other(format!("the connection was cut: {cause}")));
                }
                // The caller checks the digest, of resumed blobs too.
                _ => break,
            }
        }
        Ok(&self.piece)
    }

    fn consume(&mut self, count: usize) {
        self.piece.advance(count);
    }
}

fn is_wrong_digest(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|it| it.is::<DigestError>())
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

pub struct Upload {
    sent: Arc<AtomicU64>,
    size: u64,
}

impl Upload {
    /// The body of the request, and what watches it go.
    pub fn new(mut file: Take<File>) -> (impl Stream<Item = Answer<Bytes>>, Self) {
        let (size, sent) = (file.limit(), Arc::<AtomicU64>::default());
        let counter = sent.clone();
        let pieces = std::iter::from_fn(move || {
            let mut piece = Vec::with_capacity(PIECE.min(file.limit()) as usize);
            match file.by_ref().take(PIECE).read_to_end(&mut piece) {
                Ok(0) => None,
                Ok(count) => {
                    counter.fetch_add(count as u64, Ordering::Relaxed);
                    Some(Ok(piece.into()))
                }
                Err(error) => Some(Err(error.into())),
            }
        });
        (stream::iter(pieces), Self { sent, size })
    }

    /// A request may take as long as it likes while the registry goes on reading.
    pub async fn watch<T>(
        self,
        request: impl Future<Output = Answer<T>>,
        mut show: impl FnMut(u64),
    ) -> Answer<T> {
        let (mut request, mut seen, mut since) = (pin!(request), 0, Instant::now());
        loop {
            if let Ok(answer) = timeout(BETWEEN_LOOKS, &mut request).await {
                return answer;
            }
            let sent = self.sent.load(Ordering::Relaxed);
            if sent > seen {
                (seen, since) = (sent, Instant::now());
                show(sent);
            }
            let patience = if sent == self.size {
                TIME_TO_STORE
            } else {
                SILENCE_WHILE_PUSHING
            };
            if since.elapsed() > patience {
                return Err(timed_out().into());
            }
        }
    }
}
