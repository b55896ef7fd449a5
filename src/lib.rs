//! Bakes first-boot files. One way leads through the program: `config`, `cluster`, `features`, `plan`, `render`.

#![deny(clippy::print_stderr, clippy::print_stdout)]

#[macro_use]
mod say;

pub mod assets;
pub mod bake;
pub mod bundle;
pub mod catalogue;
pub mod cli;
pub mod cluster;
pub mod commands;
pub mod config;
pub mod download;
pub mod engine;
pub mod features;
pub mod findings;
pub mod growth;
pub mod input;
pub mod inspect;
pub mod installer;
pub mod inventory;
pub mod launch;
pub mod lock;
pub mod media;
pub mod netboot;
pub mod network;
pub mod output;
pub mod pki;
pub mod plan;
pub mod ports;
pub mod profile;
pub mod provider;
pub mod render;
pub mod schema;
pub mod secrets;
pub mod shell;
pub mod starter;
pub mod terraform;
pub mod watch;
pub mod yaml;
