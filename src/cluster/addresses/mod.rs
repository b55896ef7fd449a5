//! Every address against all the others. Each rule is one pass over one table, with a look-up of
//! logarithmic time for each entry.

mod holders;
mod ranges;
mod subnets;
mod table;

use super::Cluster;
use crate::base::yaml::Report;

pub(super) use table::Need;

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    ranges::check_clusters_own(cluster, report);
    let mut entries = table::of(cluster);
    // An address that cannot be where it is needs no second finding.
    entries.retain(|entry| ranges::admit(cluster, entry, report));
    holders::check(cluster, &entries, report);
    subnets::check(cluster, &entries, report);
}
