# The cloud and the credentials come from OS_CLOUD or the other OS_ variables, as for the OpenStack CLI.

terraform {
  required_version = ">= 1.5"
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack", version = ">= 1.31" }
  }
}

locals {
  # The router gives agents a way out, so only servers get a floating IP unasked.
  given_public = { for name, node in local.cluster.nodes : name => node.public_ip if node.public_ip != null }
  new_public = toset([
    for name, node in local.cluster.nodes :
    name if node.role == "server" && node.public_ip == null && (local.makes_network || var.public_addresses)
  ])
  public = merge(local.given_public, { for name, floating in openstack_networking_floatingip_v2.this : name => floating.address })
  addresses = {
    for name, port in openstack_networking_port_v2.this :
    name => { private = port.all_fixed_ips[0], public = lookup(local.public, name, null) }
  }
}

resource "openstack_networking_port_v2" "this" {
  for_each           = local.instances
  name               = each.key
  network_id         = lookup(local.own_network_ids, each.value.name, local.network_id)
  security_group_ids = [for name in each.value.security_groups : openstack_networking_secgroup_v2.this[name].id]
  tags               = local.tag_list

  fixed_ip {
    subnet_id  = each.value.subnet_id
    ip_address = each.value.ip
  }

  dynamic "allowed_address_pairs" {
    for_each = each.value.floating
    content {
      ip_address = allowed_address_pairs.value
    }
  }

  depends_on = [openstack_networking_port_v2.vip, openstack_networking_router_interface_v2.this]

  # A node cannot change its address, and a new port makes a new instance.
  lifecycle {
    ignore_changes = [network_id, fixed_ip]

    postcondition {
      condition     = self.fixed_ip[0].subnet_id == each.value.subnet_id
      error_message = "Moving ${each.key} to another subnet would destroy its system disk. Undo the change, or add -replace='openstack_networking_port_v2.this[\"${each.key}\"]'."
    }

    postcondition {
      condition     = each.value.ip == null ? true : self.fixed_ip[0].ip_address == each.value.ip || contains(self.all_fixed_ips, each.value.ip)
      error_message = "Giving ${each.key} another address would destroy its system disk. Undo the change, or add -replace='openstack_networking_port_v2.this[\"${each.key}\"]'."
    }
  }
}

resource "openstack_compute_instance_v2" "this" {
  for_each          = local.instances
  name              = each.key
  flavor_name       = each.value.type
  availability_zone = each.value.zone
  config_drive      = true
  key_pair          = var.key_pair
  tags              = local.tag_list
  # The provider hands on text that is base64 already, so gzip survives.
  user_data = sensitive(filebase64(each.value.user_data))

  block_device {
    source_type           = "image"
    uuid                  = each.value.image
    destination_type      = "volume"
    volume_size           = var.system_disk_gb
    boot_index            = 0
    delete_on_termination = true
  }

  network {
    port = openstack_networking_port_v2.this[each.key].id
  }

  # These count at first boot only. To rebuild a machine with them: apply -replace='openstack_compute_instance_v2.this["NAME"]'
  lifecycle {
    ignore_changes = [user_data, key_pair, block_device, availability_zone]

    # A zone may name a host too, as in ZONE:HOST.
    postcondition {
      condition     = each.value.zone == null ? true : split(":", self.availability_zone)[0] == split(":", each.value.zone)[0]
      error_message = "Moving ${each.key} to another zone would destroy its system disk. Undo the change, or add -replace='openstack_compute_instance_v2.this[\"${each.key}\"]'."
    }
  }
}

resource "openstack_networking_floatingip_v2" "this" {
  for_each = local.new_public
  pool     = var.external_network
  tags     = local.tag_list
}

# A node's `public_ip` is a floating IP that you have allocated.
resource "openstack_networking_floatingip_associate_v2" "this" {
  for_each    = setunion(keys(local.given_public), local.new_public)
  floating_ip = local.public[each.key]
  port_id     = openstack_networking_port_v2.this[each.key].id
}

resource "openstack_blockstorage_volume_v3" "data" {
  for_each = local.volumes
  name     = each.key
  size     = var.data_disk_gb
  metadata = var.tags
}

resource "openstack_compute_volume_attach_v2" "data" {
  for_each    = local.volumes
  volume_id   = openstack_blockstorage_volume_v3.data[each.key].id
  instance_id = openstack_compute_instance_v2.this[each.value.instance].id
}
