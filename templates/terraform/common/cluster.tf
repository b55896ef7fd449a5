# `cozybake terraform` writes cluster.json and nodes/ anew each time. It leaves a .tf file alone once you have edited it.

locals {
  cluster       = jsondecode(file("${path.module}/cluster.json"))
  makes_network = var.subnet_id == null
  new_subnets   = toset(local.makes_network ? local.cluster.subnets : [])
  group_sizes   = { for name, group in local.cluster.groups : name => lookup(var.group_sizes, name, 1) }

  # Nodes and agent groups, each with your choices for it.
  machines = {
    for name, machine in merge(local.cluster.nodes, local.cluster.groups) : name => merge(machine, {
      image           = var.images[machine.distro]
      type            = try(coalesce(var.overrides[name].machine_type), var.machine_type)
      zone            = try(coalesce(var.overrides[name].zone), local.spread_zones[machine.subnet])
      subnet_id       = try(coalesce(var.overrides[name].subnet_id), local.subnet_ids[machine.subnet])
      user_data       = "${path.module}/nodes/${name}/${machine.file}"
      security_groups = machine.role == "server" ? ["nodes", "servers"] : ["nodes"]
    })
  }
  nodes  = { for name, node in local.cluster.nodes : name => local.machines[name] }
  groups = { for name, group in local.cluster.groups : name => local.machines[name] }

  # A volume for each of an instance's `data_disks`. A disk keeps its place in that list, and one that is gone leaves a null.
  volumes = merge([
    for name, instance in local.instances : {
      for index, path in instance.data_disks :
      "${name}-data-${index + 1}" => { instance = name, index = index, path = path } if path != null
    }
  ]...)

  # The port table of `cozybake check`. A rule admits a range, or else the security group that `from` names.
  ranges_of = { admins = var.admin_cidrs, anyone = var.ingress_cidrs, servers = [null], nodes = [null] }
  rules = merge([
    for port in local.cluster.ports : {
      for range in distinct(local.ranges_of[port.from]) :
      "${port.name} from ${port.from}${range == null ? "" : " ${range}"}" => merge(port, { range = range })
    }
  ]...)
}

output "next_step" {
  description = "Follows the cluster until it is ready. `cozybake kubeconfig` takes the same `--server`."
  value       = "cozybake wait --server ${coalesce(local.addresses[local.cluster.first_server].public, local.addresses[local.cluster.first_server].private)}"
}

output "addresses" {
  description = "The private and public address of each instance."
  value       = local.addresses
}
