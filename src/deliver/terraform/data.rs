//! What the module is told about the cluster, and what a cloud will not do with it.

use ipnet::{Ipv4Net, Ipv4Subnets};
use serde_json::{Value, json};

use crate::base::findings::Findings;
use crate::base::values::{Address, Cidr};
use crate::base::yaml::{Map, Report};
use crate::catalog::profile::Format;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::features::ports::{self, Party};

pub fn of(cluster: &Cluster) -> Value {
    let subnets = subnets(cluster);
    let machines = |are_groups: bool| -> Map {
        let chosen = cluster
            .machines
            .iter()
            .filter(|machine| machine.is_group == are_groups);
        chosen
            .map(|one| (one.name.to_string(), machine(cluster, one, &subnets)))
            .collect()
    };
    let port = |port: &ports::Port| {
        let [first, last] = if port.protocol == "icmp" {
            [None, None]
        } else {
            [Some(port.first), Some(port.last)]
        };
        json!({
            "name": format!("{} to {}", port.describe(), port.to),
            "protocol": port.protocol,
            "first": first,
            "last": last,
            "from": port.from.to_string(),
            "to": port.to.to_string(),
            "purpose": port.purpose,
        })
    };
    json!({
        "name": cluster.name(),
        "provider": cluster.config.provider,
        "first_server": cluster.founder().name,
        "vip": cluster.config.api.vip,
        "subnets": subnets,
        "nodes": machines(false),
        "groups": machines(true),
        "ports": ports::table(cluster).iter().filter(|port| port.to != Party::Routers).map(port).collect::<Vec<_>>(),
    })
}

fn machine(cluster: &Cluster, machine: &Machine, subnets: &[Cidr]) -> Value {
    let vip = match machine.role {
        Role::Server => cluster.config.api.vip.map(|vip| vip.to_string()),
        Role::Agent => None,
    };
    let ranges = cluster
        .config
        .load_balancer
        .iter()
        .flat_map(|balancer| &balancer.addresses);
    let balanced = ranges.flat_map(|range| Ipv4Subnets::new(*range.first, *range.last, 0));
    // Neutron hands a single address back without its prefix length, which would show as a change.
    let balanced = balanced.map(|network| network.to_string().trim_end_matches("/32").to_owned());
    json!({
        "name": machine.name,
        "role": machine.role,
        "distro": machine.profile.name,
        "ip": machine.ip,
        "public_ip": machine.public_ip,
        "subnet": subnet_of(machine, subnets),
        "floating": vip.into_iter().chain(balanced).collect::<Vec<_>>(),
        "data_disks": machine.data_disks,
        "file": if machine.profile.format == Format::Ignition { "config.ign" } else { "user-data" },
    })
}

/// The first holds the first server, so it stays the first as the cluster grows.
fn subnets(cluster: &Cluster) -> Vec<Cidr> {
    let is_inside_another = |range: &Cidr| {
        cluster
            .node_cidrs
            .iter()
            .any(|other| other != range && other.contains(&range.0))
    };
    let mut subnets: Vec<_> = cluster
        .node_cidrs
        .iter()
        .copied()
        .filter(|range| !is_inside_another(range))
        .collect();
    subnets.sort_by_key(|range| {
        (
            !cluster.founder().ip.is_some_and(|ip| range.contains(&*ip)),
            *range,
        )
    });
    subnets.dedup();
    if subnets.is_empty() {
        let private = [[10, 0, 0, 0], [172, 16, 0, 0], [192, 168, 0, 0]]
            .map(|start| Cidr(Ipv4Net::new_assert(start.into(), 24)));
        let is_free = |range: &Cidr| {
            cluster
                .config
                .network
                .cluster_ranges()
                .iter()
                .all(|(_, used)| !used.overlaps(range))
        };
        subnets.push(private.into_iter().find(is_free).unwrap_or(private[0]));
    }
    subnets
}

fn subnet_of(machine: &Machine, subnets: &[Cidr]) -> Cidr {
    *subnets
        .iter()
        .find(|range| machine.ip.is_some_and(|ip| range.contains(&*ip)))
        .unwrap_or(&subnets[0])
}

pub fn warnings(cluster: &Cluster) -> Findings {
    let (config, subnets) = (&cluster.config, subnets(cluster));
    let (cloud, mut report) = (config.provider, Report::new(&cluster.document));
    // The prefix lengths of a subnet, and how many addresses at its start the cloud keeps.
    let (lengths, kept) = match cloud {
        Provider::Aws => (16..=28, 4),
        Provider::Oci => (16..=30, 2),
        _ => (1..=30, 2),
    };
    for range in subnets
        .iter()
        .filter(|range| !lengths.contains(&range.prefix_len()))
    {
        let hint = format!(
            "set the variable `subnet_id`, or use prefix lengths from {} to {}",
            lengths.start(),
            lengths.end()
        );
        report.warn(
            "network.node_cidrs",
            format!("`{cloud}` cannot make the subnet {range}"),
            hint,
        );
    }
    for machine in &cluster.machines {
        let subnet = subnet_of(machine, &subnets);
        let is_kept = |ip: &Address| {
            ip.to_bits() - subnet.network().to_bits() < kept || **ip == subnet.broadcast()
        };
        if let Some(ip) = machine
            .ip
            .filter(|ip| lengths.contains(&subnet.prefix_len()) && is_kept(ip))
        {
            let message = format!("`{cloud}` keeps {ip} for itself in the subnet {subnet}");
            report.warn(
                format!("{}.ip", machine.at),
                message,
                "choose another address",
            );
        }
        if machine
            .data_disks
            .iter()
            .any(|disk| disk.starts_with("/dev/disk/by-id/"))
        {
            let hint = "use /dev/nvme1n1 on AWS, /dev/oracleoci/oraclevdb on OCI, or /dev/vdb on OpenStack";
            report.warn(
                format!("{}.data_disks", machine.at),
                "the ID of a volume is not known before it is made",
                hint,
            );
        }
    }
    if let Some(machine) = cluster
        .machines
        .iter()
        .find(|machine| machine.public_ip.is_some())
    {
        let message = format!(
            "the module attaches each `public_ip`, so you must hold it on `{cloud}` already"
        );
        report.warn(
            format!("{}.public_ip", machine.at),
            message,
            "if they come from another site, remove them",
        );
    }
    let floating = [
        ("api.vip", config.api.vip.is_some()),
        ("load_balancer", config.load_balancer.is_some()),
    ];
    for (key, _) in floating
        .iter()
        .filter(|(_, is_set)| *is_set && cloud != Provider::Openstack)
    {
        let hint = "route these addresses to a node yourself, or use the cloud's load balancer; see docs/clouds.md";
        report.warn(
            key,
            format!("`{cloud}` does not follow an address that a node announces by ARP"),
            hint,
        );
    }
    report.findings
}
