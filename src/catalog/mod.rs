//! What is built in: distros, providers, Cozystack's packages, and where vendors publish their
//! images and installers.

pub mod cloud_images;
pub mod cozystack;
pub mod cozystack_images;
pub mod distro_hosts;
pub mod installers;
pub mod profile;
pub mod provider;
