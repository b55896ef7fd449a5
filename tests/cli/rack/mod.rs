//! What a rack says once: the layout of its network, and which disk to install on.

mod disks;
mod layout;
