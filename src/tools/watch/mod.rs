//! Follows a cluster from outside until its platform is ready.

mod api;
mod display;
mod progress;

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::base::values::Endpoint;
use crate::cluster::Cluster;
use display::{Display, State};

pub use api::{Api, CERTIFIED_NAME, Server, parse_server, urls};
pub use display::welcome;
pub use progress::{Progress, RECORD, one_line};

const PAUSE: Duration = Duration::from_secs(2);

/// Returns once it is ready.
pub fn follow(
    cluster: &Cluster,
    server: Option<&Endpoint>,
    timeout: Duration,
    as_json: bool,
) -> Result<Progress> {
    let start = Instant::now();
    let mut api = Api::new(cluster, server, start + timeout)?;
    let mut display = Display::new(cluster, as_json, start);
    let mut last = Progress::default();
    loop {
        let progress = match api
            .connect()
            .and_then(|server| Progress::read(cluster, &server))
        {
            Ok(progress) => progress,
            Err(error) => {
                api.disconnect();
                last.without_api(&error)
            }
        };
        // Releases come in waves, so the picture must also stand still.
        if progress.is_ready() && progress.is_as_far_as(&last) {
            display.show(&progress, State::Ready)?;
            return Ok(progress);
        }
        let deserves_second_look = progress.is_ready() && !last.is_ready();
        if start.elapsed() >= timeout && !deserves_second_look {
            display.show(&progress, State::Timeout)?;
            bail!(
                "the cluster is not ready after {}{}",
                display::clock(start.elapsed()),
                display::obstacles(cluster, &progress)
            );
        }
        display.show(&progress, State::Waiting)?;
        last = progress;
        thread::sleep(PAUSE);
    }
}
