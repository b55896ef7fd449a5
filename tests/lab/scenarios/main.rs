//! Every scenario, in one program. `tests/lab/run` starts it.

mod access;
mod benchmarks;
mod bundle;
mod cluster;
mod editors;
mod forming;
mod founding;
mod harness;
mod host;
mod ignition;
mod image;
mod import;
mod installer;
mod judges;
mod kubeadm;
mod media;
mod network;
mod payload;
mod platform;
mod pods;
mod serve;
mod site;
mod spellings;
mod terraform;
mod traces;
mod wait;
