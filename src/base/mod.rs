//! What knows nothing of clusters: findings, files, YAML, shell quoting and checked values.

#[macro_use]
mod say;
#[macro_use]
pub mod values;

pub mod architecture;
pub mod assets;
pub mod findings;
pub mod gitignore;
pub mod gzip;
pub mod input;
pub mod output;
pub mod shell;
mod staged;
pub mod yaml;

/// For property tests that try the same cases at each run.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
