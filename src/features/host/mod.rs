//! Features that concern every machine.

pub mod backup;
pub mod bundle;
pub mod cloud_config;
pub mod cloud_disks;
pub mod extras;
pub mod hardening;
pub mod head_start;
pub mod ignition_distro;
pub mod install;
pub mod joining;
pub mod login;
pub mod node;
pub mod package_sources;
pub mod proxy;
pub mod registries;
pub mod static_network;
pub mod system;
mod taken_paths;
pub mod tuning;
pub mod user_ignition;
