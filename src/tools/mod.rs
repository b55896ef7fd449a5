//! What helps before and after delivery: starting a cluster file, masking secrets, and watching
//! or changing a cluster.

pub mod apply;
pub mod import;
pub mod kubeconfig;
pub mod mask;
pub mod new_cluster;
pub mod running_images;
pub mod trial;
pub mod watch;
