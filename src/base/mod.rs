//! What knows nothing of clusters: findings, files, YAML, shell quoting and checked values.

#[macro_use]
mod say;

pub mod architecture;
pub mod assets;
pub mod findings;
pub mod input;
pub mod output;
pub mod shell;
pub mod values;
pub mod yaml;
