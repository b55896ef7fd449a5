{% include "terraform/common/balancer-rules.tf" %}

locals {
  balancer_records = {
    for name, balancer in oci_network_load_balancer_network_load_balancer.balancer : name => {
      type  = "A"
      value = one([for address in balancer.ip_addresses : address.ip_address if address.is_public == local.balancers[name].is_public])
    }
  }
}

# The module's subnets span the region, so one serves every availability domain.
resource "oci_network_load_balancer_network_load_balancer" "balancer" {
  for_each                   = local.balancers
  compartment_id             = var.compartment_id
  display_name               = "${local.cluster.name}-${each.key}"
  subnet_id                  = local.subnet_ids[local.cluster.subnets[0]]
  is_private                 = !each.value.is_public
  network_security_group_ids = [oci_core_network_security_group.balancer[each.key].id]
  freeform_tags              = var.tags

  # The nodes take their fixed addresses first.
  depends_on = [oci_core_instance.this]
}

resource "oci_network_load_balancer_backend_set" "balancer" {
  for_each                 = local.balancer_listeners
  network_load_balancer_id = oci_network_load_balancer_network_load_balancer.balancer[each.value.balancer].id
  name                     = each.key
  policy                   = "FIVE_TUPLE"

  # A node that is sent its own request would drop it, if it came from its own address.
  is_preserve_source = false

  # The API may answer 401 to a check that has no credentials.
  health_checker {
    protocol           = "TCP"
    port               = each.value.node_port
    interval_in_millis = 10000
    retries            = 2
  }
}

resource "oci_network_load_balancer_backend" "balancer" {
  for_each                 = local.balancer_targets
  network_load_balancer_id = oci_network_load_balancer_network_load_balancer.balancer[each.value.balancer].id
  backend_set_name         = oci_network_load_balancer_backend_set.balancer[each.value.listener].name
  ip_address               = each.value.address
  port                     = each.value.node_port
}

resource "oci_network_load_balancer_listener" "balancer" {
  for_each                 = local.balancer_listeners
  network_load_balancer_id = oci_network_load_balancer_network_load_balancer.balancer[each.value.balancer].id
  name                     = each.key
  default_backend_set_name = oci_network_load_balancer_backend_set.balancer[each.key].name
  protocol                 = "TCP"
  port                     = each.value.port

  # A load balancer takes one change at a time.
  depends_on = [oci_network_load_balancer_backend.balancer]
}

# The nodes see only the load balancer's address, so this group decides who gets in.
resource "oci_core_network_security_group" "balancer" {
  for_each       = local.balancers
  compartment_id = var.compartment_id
  display_name   = "${local.cluster.name}-${each.key}-balancer"
  vcn_id         = local.vcn_id
  freeform_tags  = var.tags
}

resource "oci_core_network_security_group_security_rule" "to_balancer" {
  for_each                  = local.balancer_rules
  network_security_group_id = oci_core_network_security_group.balancer[each.value.balancer].id
  direction                 = "INGRESS"
  protocol                  = local.protocol_numbers.tcp
  source_type               = each.value.range == null ? "NETWORK_SECURITY_GROUP" : "CIDR_BLOCK"
  source                    = each.value.range == null ? oci_core_network_security_group.this["nodes"].id : each.value.range

  tcp_options {
    destination_port_range {
      min = each.value.port
      max = each.value.port
    }
  }
}

# These two carry the health checks too.
resource "oci_core_network_security_group_security_rule" "out_of_balancer" {
  for_each                  = local.balancer_listeners
  network_security_group_id = oci_core_network_security_group.balancer[each.value.balancer].id
  direction                 = "EGRESS"
  protocol                  = local.protocol_numbers.tcp
  destination_type          = "NETWORK_SECURITY_GROUP"
  destination               = oci_core_network_security_group.this[each.value.to].id

  tcp_options {
    destination_port_range {
      min = each.value.node_port
      max = each.value.node_port
    }
  }
}

resource "oci_core_network_security_group_security_rule" "from_balancer" {
  for_each                  = local.balancer_listeners
  network_security_group_id = oci_core_network_security_group.this[each.value.to].id
  direction                 = "INGRESS"
  protocol                  = local.protocol_numbers.tcp
  source_type               = "NETWORK_SECURITY_GROUP"
  source                    = oci_core_network_security_group.balancer[each.value.balancer].id

  tcp_options {
    destination_port_range {
      min = each.value.node_port
      max = each.value.node_port
    }
  }
}
