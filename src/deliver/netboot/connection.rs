//! Taking connections so that no client can hold on to one.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time;
use tokio_io_timeout::TimeoutWriter;

/// Each takes a socket and a file, of the 1,024 that a process usually gets. Further clients wait
/// their turn.
const MAX_CONNECTIONS: usize = 400;
const MAX_HEAD_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// For the whole head of a request.
    pub head: Duration,
    /// For a client to take more of an answer.
    pub stall: Duration,
}

pub const TIMEOUTS: Timeouts = Timeouts {
    head: Duration::from_secs(10),
    stall: Duration::from_secs(60),
};

pub async fn accept(listener: TcpListener, router: Router, timeouts: Timeouts) -> ! {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let place = places
            .clone()
            .acquire_owned()
            .await
            .expect("it is never closed");
        let Ok((stream, peer)) = listener.accept().await else {
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let service = TowerToHyperService::new(router.clone().layer(Extension::<SocketAddr>(peer)));
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(timeouts.stall));
        let stream = TokioIo::new(Box::pin(stream));
        tokio::spawn(async move {
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .header_read_timeout(timeouts.head)
                .max_buf_size(MAX_HEAD_BYTES)
                // GRUB knows `Content-Length` in no other spelling.
                .title_case_headers(true)
                .keep_alive(false);
            // A broken connection concerns only its client.
            http.serve_connection(stream, service).await.ok();
            drop(place);
        });
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use axum::routing::get;

    use super::*;

    const LENGTH: usize = 64 << 20;
    const SHORT: Duration = Duration::from_millis(100);

    /// What a client receives that sends `request`, and reads only after `pause`.
    fn received(request: &str, pause: Duration, timeouts: Timeouts) -> usize {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        runtime.spawn(accept(
            listener,
            Router::new().route("/", get(async || vec![0_u8; LENGTH])),
            timeouts,
        ));
        client.set_read_timeout(Some(TIMEOUTS.stall)).unwrap();
        client.write_all(request.as_bytes()).unwrap();
        client.peek(&mut [0]).unwrap();
        std::thread::sleep(pause);
        client.read_to_end(&mut Vec::new()).unwrap()
    }

    #[test]
    fn a_request_that_never_ends_is_cut_off() {
        assert_eq!(
            received(
                "GET / HTTP/1.1\r\nHost: a",
                Duration::ZERO,
                Timeouts {
                    head: SHORT,
                    ..TIMEOUTS
                }
            ),
            0
        );
    }

    #[test]
    fn a_client_that_stops_reading_is_cut_off_and_one_that_only_pauses_is_not() {
        let request = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
        assert!(
            received(
                request,
                SHORT * 20,
                Timeouts {
                    stall: SHORT,
                    ..TIMEOUTS
                }
            ) < LENGTH
        );
        assert!(received(request, SHORT, TIMEOUTS) > LENGTH);
    }
}
