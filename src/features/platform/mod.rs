//! Features that the first server applies to the cluster.

pub mod calls;
pub mod cozystack;
pub mod flux;
pub(super) mod images;
pub mod load_balancer;
pub mod manifests;
mod packages;
mod proxy;
pub mod rules;
pub mod satellites;
pub mod services;
pub mod storage;
mod values;
pub mod vip;
pub mod welcome;
