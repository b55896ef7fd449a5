//! Getting rendered files to machines: folders, media, network boot, disk images, bundles and
//! clouds.

pub mod bundle;
pub mod deploy;
pub mod folder;
pub mod image;
pub mod installer;
pub mod launch;
pub mod media;
pub mod netboot;
pub mod ownership;
pub mod private;
pub mod read_back;
pub mod terraform;
#[cfg(test)]
mod vendors;
