//! The lab: boots what cozybake renders, in network namespaces with no route out. See
//! `docs/lab.md`.

mod cache;
mod container;
mod guest;
mod image;
mod kubeadm;
mod lab;
mod leaks;
mod machine;
mod registry;
mod sandbox;
mod service;
mod shell;
mod vm;

pub use cache::{CACHE, Recipe, lab_file};
pub use guest::Guest;
pub use image::{Image, apt_repository, kernel_repository, signing_key};
pub use kubeadm::Kubeadm;
pub use lab::{Background, CHART_VERSIONS, K3S_VERSION, Lab, merge};
pub use machine::Machine;
pub use registry::{ContainerImage, site_registry};
pub use sandbox::LAB_IP;
pub use service::{Fault, Service};
pub use shell::{Ran, Run, quote, require, wait_for};
pub use vm::{BootDisk, Firmware, Hardware, accelerator};
