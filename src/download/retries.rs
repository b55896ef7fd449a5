//! Trying again, with growing pauses.

use std::thread;
use std::time::Duration;

use anyhow::{Error, Result};

const TRIES: u32 = 4;
/// With the usual first pause, these add up to a quarter of an hour.
const TRIES_WHEN_THROTTLED: u32 = 20;
const MAX_DOUBLINGS: u32 = 7;

/// Why one try failed.
pub enum Failure {
    /// Another try may succeed.
    Transient(Error),
    /// The same, and this try got further than any before it.
    AfterProgress(Error),
    /// The server is well, and wants fewer requests.
    Throttled(Error),
    Permanent(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Permanent(error.into())
    }
}

#[derive(Clone, Copy)]
pub struct Retries {
    pub first_pause: Duration,
}

impl Default for Retries {
    fn default() -> Self {
        Self {
            first_pause: Duration::from_millis(500),
        }
    }
}

impl Retries {
    pub fn run<T>(self, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
        let (mut failures, mut refusals) = (0, 0);
        loop {
            let (error, count, most) = match attempt() {
                Ok(done) => return Ok(done),
                Err(Failure::Permanent(error)) => return Err(error),
                Err(Failure::AfterProgress(_)) => {
                    (failures, refusals) = (0, 0);
                    continue;
                }
                Err(Failure::Transient(error)) => (error, &mut failures, TRIES),
                Err(Failure::Throttled(error)) => (error, &mut refusals, TRIES_WHEN_THROTTLED),
            };
            if *count + 1 == most {
                return Err(error.context(format!("giving up after {most} tries")));
            }
            thread::sleep(self.first_pause * (1 << MAX_DOUBLINGS.min(*count)));
            *count += 1;
        }
    }
}

#[test]
fn a_throttled_request_is_tried_for_longer_but_not_for_ever() {
    let retries = Retries {
        first_pause: Duration::ZERO,
    };
    let tries = |failure: fn(Error) -> Failure| {
        let mut count = 0;
        let outcome = retries.run::<()>(|| {
            count += 1;
            Err(failure(Error::msg("no")))
        });
        assert!(outcome.is_err());
        count
    };
    let kinds = [Failure::Permanent, Failure::Transient, Failure::Throttled];
    assert_eq!(kinds.map(tries), [1, 4, 20]);
}
