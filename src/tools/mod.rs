//! What helps before and after delivery: starting a cluster file, reading output back, and watching
//! a cluster.

pub mod import;
pub mod inspect;
pub mod new_cluster;
pub mod watch;
