//! The flags of `cozybake image` that shape the guest.

use std::path::PathBuf;

use crate::base::architecture::Architecture;

#[derive(Clone, clap::Args)]
pub struct Options {
    /// The image's processor
    #[arg(long, default_value = "amd64", ignore_case = true)]
    pub arch: Architecture,
    /// The disk's least size, which must hold the packages; container images add to it
    #[arg(long, value_name = "GIB", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=2000))]
    pub size: u32,
    /// Do not try hardware acceleration
    #[arg(long)]
    pub emulate: bool,
    /// UEFI firmware, for an amd64 base that cannot boot by BIOS or in place of the system's for
    /// arm64
    #[arg(long, value_name = "FILE")]
    pub firmware: Option<PathBuf>,
    /// Give up on the guest after this long
    #[arg(long, value_name = "MINUTES", default_value_t = 120)]
    pub timeout: u32,
}
