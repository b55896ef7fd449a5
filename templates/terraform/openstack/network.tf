data "openstack_networking_network_v2" "external" {
  count = local.makes_network ? 1 : 0
  name  = var.external_network
}

data "openstack_networking_subnet_v2" "given" {
  for_each  = toset(compact(concat([var.subnet_id], values(var.overrides)[*].subnet_id)))
  subnet_id = each.key
}

locals {
  subnet_ids = { for range in local.cluster.subnets : range => local.makes_network ? openstack_networking_subnet_v2.this[range].id : var.subnet_id }
  network_id = local.makes_network ? openstack_networking_network_v2.this[0].id : data.openstack_networking_subnet_v2.given[var.subnet_id].network_id
  own_network_ids = {
    for name, choice in var.overrides :
    name => data.openstack_networking_subnet_v2.given[choice.subnet_id].network_id if choice.subnet_id != null
  }
}

resource "openstack_networking_network_v2" "this" {
  count = local.makes_network ? 1 : 0
  name  = local.cluster.name
  tags  = local.tag_list
}

resource "openstack_networking_subnet_v2" "this" {
  for_each        = local.new_subnets
  name            = "${local.cluster.name} ${each.key}"
  network_id      = openstack_networking_network_v2.this[0].id
  cidr            = each.key
  dns_nameservers = var.dns_servers
  tags            = local.tag_list
}

resource "openstack_networking_router_v2" "this" {
  count               = local.makes_network ? 1 : 0
  name                = local.cluster.name
  external_network_id = data.openstack_networking_network_v2.external[0].id
  tags                = local.tag_list
}

resource "openstack_networking_router_interface_v2" "this" {
  for_each  = local.new_subnets
  router_id = openstack_networking_router_v2.this[0].id
  subnet_id = openstack_networking_subnet_v2.this[each.key].id
}

# Every machine is in `nodes`; servers are also in `servers`. A new group lets everything out.
resource "openstack_networking_secgroup_v2" "this" {
  for_each = toset(["nodes", "servers"])
  name     = "${local.cluster.name}-${each.key}"
  tags     = local.tag_list
}

resource "openstack_networking_secgroup_rule_v2" "this" {
  for_each          = local.rules
  security_group_id = openstack_networking_secgroup_v2.this[each.value.to].id
  description       = each.value.purpose
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = each.value.protocol
  port_range_min    = each.value.first
  port_range_max    = each.value.last
  remote_ip_prefix  = each.value.range
  remote_group_id   = each.value.range == null ? openstack_networking_secgroup_v2.this[each.value.from].id : null
}

# Attached to nothing. It keeps the cloud from giving the API's address to a machine.
resource "openstack_networking_port_v2" "vip" {
  for_each   = toset(compact([local.cluster.vip]))
  name       = "${local.cluster.name}-api"
  network_id = lookup(local.own_network_ids, local.cluster.first_server, local.network_id)

  fixed_ip {
    subnet_id  = local.nodes[local.cluster.first_server].subnet_id
    ip_address = each.key
  }
}

output "security_groups" {
  description = "For rules of your own."
  value       = { for name, group in openstack_networking_secgroup_v2.this : name => group.id }
}
