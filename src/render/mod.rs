//! From a plan to bytes, in the plainest form that fits. Nothing here knows of clusters or
//! features.

mod cloud_init;
mod fit;
mod ignition;
pub mod payload;
pub mod too_large;

pub use fit::{Form, Written, fit, fit_template, plain};
