//! Tests of the real binary. They are one program, so that they are linked once.

mod bucket;
mod bundle;
mod clusters;
mod common;
mod docs;
mod editors;
mod growing;
mod ignition;
mod image;
mod import;
mod import_settings;
mod input;
mod installer;
mod media;
mod network;
mod output;
mod payload;
mod platform;
mod render;
mod serve;
mod site;
mod size;
mod snapshots;
mod terraform;
mod text;
mod wait;
