//! What is built in: distros, providers, and where vendors publish their images and installers.

pub mod cloud_images;
pub mod installers;
pub mod profile;
pub mod provider;
