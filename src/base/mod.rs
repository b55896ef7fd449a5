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
