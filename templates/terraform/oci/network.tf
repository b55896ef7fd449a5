data "oci_core_subnet" "given" {
  count     = local.makes_network ? 0 : 1
  subnet_id = var.subnet_id
}

locals {
  vcn_id           = one(concat(oci_core_vcn.this[*].id, data.oci_core_subnet.given[*].vcn_id))
  subnet_ids       = { for range in local.cluster.subnets : range => local.makes_network ? oci_core_subnet.this[range].id : var.subnet_id }
  protocol_numbers = { icmp = "1", tcp = "6", udp = "17" }
}

resource "oci_core_vcn" "this" {
  count          = local.makes_network ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = local.cluster.name
  cidr_blocks    = local.cluster.subnets
  freeform_tags  = var.tags
}

resource "oci_core_internet_gateway" "this" {
  count          = local.makes_network ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = local.cluster.name
  vcn_id         = local.vcn_id
  freeform_tags  = var.tags
}

resource "oci_core_route_table" "this" {
  count          = local.makes_network ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = local.cluster.name
  vcn_id         = local.vcn_id
  freeform_tags  = var.tags

  route_rules {
    destination       = "0.0.0.0/0"
    network_entity_id = oci_core_internet_gateway.this[0].id
  }
}

# In place of the default list, which opens SSH to everyone. It admits only "fragmentation needed".
resource "oci_core_security_list" "this" {
  count          = local.makes_network ? 1 : 0
  compartment_id = var.compartment_id
  display_name   = local.cluster.name
  vcn_id         = local.vcn_id
  freeform_tags  = var.tags

  ingress_security_rules {
    protocol = local.protocol_numbers.icmp
    source   = "0.0.0.0/0"
    icmp_options {
      type = 3
      code = 4
    }
  }
}

resource "oci_core_subnet" "this" {
  for_each          = local.new_subnets
  compartment_id    = var.compartment_id
  display_name      = "${local.cluster.name} ${each.key}"
  vcn_id            = local.vcn_id
  cidr_block        = each.key
  route_table_id    = oci_core_route_table.this[0].id
  security_list_ids = [oci_core_security_list.this[0].id]
  freeform_tags     = var.tags
}

# Every machine is in `nodes`; servers are also in `servers`.
resource "oci_core_network_security_group" "this" {
  for_each       = toset(["nodes", "servers"])
  compartment_id = var.compartment_id
  display_name   = "${local.cluster.name}-${each.key}"
  vcn_id         = local.vcn_id
  freeform_tags  = var.tags
}

resource "oci_core_network_security_group_security_rule" "this" {
  for_each                  = local.rules
  network_security_group_id = oci_core_network_security_group.this[each.value.to].id
  description               = each.value.purpose
  direction                 = "INGRESS"
  protocol                  = local.protocol_numbers[each.value.protocol]
  source_type               = each.value.range == null ? "NETWORK_SECURITY_GROUP" : "CIDR_BLOCK"
  source                    = each.value.range == null ? oci_core_network_security_group.this[each.value.from].id : each.value.range

  dynamic "tcp_options" {
    for_each = each.value.protocol == "tcp" ? [1] : []
    content {
      destination_port_range {
        min = each.value.first
        max = each.value.last
      }
    }
  }

  dynamic "udp_options" {
    for_each = each.value.protocol == "udp" ? [1] : []
    content {
      destination_port_range {
        min = each.value.first
        max = each.value.last
      }
    }
  }
}

resource "oci_core_network_security_group_security_rule" "anywhere" {
  network_security_group_id = oci_core_network_security_group.this["nodes"].id
  direction                 = "EGRESS"
  protocol                  = "all"
  destination_type          = "CIDR_BLOCK"
  destination               = "0.0.0.0/0"
}

output "security_groups" {
  description = "For rules of your own."
  value       = { for name, group in oci_core_network_security_group.this : name => group.id }
}
