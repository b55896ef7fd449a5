//! Several transfers at once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;

/// They mostly wait for the network, so the number of processors does not matter.
const WORKERS: usize = 12;

/// Starts the jobs in their order, and gives the results in it. After a failure no more are started.
pub fn map<Job: Sync, Done: Send + Sync>(
    jobs: &[Job],
    work: impl Fn(&Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    let results: Vec<_> = jobs.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else {
                return;
            };
            if results[index].get_or_init(|| work(job)).is_err() {
                next.store(jobs.len(), Ordering::Relaxed);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..WORKERS.min(jobs.len()) {
            scope.spawn(worker);
        }
    });
    let started = results.into_iter().filter_map(OnceLock::into_inner);
    started.collect()
}
