# Octavia's amphorae are proxies with addresses in the nodes' subnets, and are in no security group of yours.
locals {
  balancer_subnet_ranges = setunion(local.new_subnets, [for subnet in data.openstack_networking_subnet_v2.given : subnet.cidr])

  # Neutron refuses a rule that is there already.
  balancer_rules = merge([
    for key, listener in local.balancer_listeners : {
      for range in local.balancer_subnet_ranges :
      "${key} from ${range}" => merge(listener, { range = range }) if !contains(compact(local.ranges_of[listener.from]), range)
    }
  ]...)

  balancer_records = {
    for name, balancer in openstack_lb_loadbalancer_v2.balancer : name => {
      type  = "A"
      value = local.balancers[name].is_public ? openstack_networking_floatingip_v2.balancer[name].address : balancer.vip_address
    }
  }
}

resource "openstack_lb_loadbalancer_v2" "balancer" {
  for_each      = local.balancers
  name          = "${local.cluster.name}-${each.key}"
  vip_subnet_id = local.subnet_ids[local.cluster.subnets[0]]

  # The nodes take their fixed addresses first.
  depends_on = [openstack_networking_port_v2.this]
}

resource "openstack_lb_listener_v2" "balancer" {
  for_each        = local.balancer_listeners
  name            = each.key
  loadbalancer_id = openstack_lb_loadbalancer_v2.balancer[each.value.balancer].id
  protocol        = "TCP"
  protocol_port   = each.value.port
  allowed_cidrs   = sort(setunion(each.value.ranges, local.balancer_subnet_ranges))

  # An hour. Octavia's 50 seconds would cut a quiet watch or shell.
  timeout_client_data = 3600000
  timeout_member_data = 3600000
}

resource "openstack_lb_pool_v2" "balancer" {
  for_each    = local.balancer_listeners
  name        = each.key
  listener_id = openstack_lb_listener_v2.balancer[each.key].id
  protocol    = "TCP"
  lb_method   = "ROUND_ROBIN"
}

# The API may answer 401 to a check that has no credentials.
resource "openstack_lb_monitor_v2" "balancer" {
  for_each    = local.balancer_listeners
  name        = each.key
  pool_id     = openstack_lb_pool_v2.balancer[each.key].id
  type        = "TCP"
  delay       = 10
  timeout     = 5
  max_retries = 2
}

resource "openstack_lb_member_v2" "balancer" {
  for_each      = local.balancer_targets
  name          = each.value.node
  pool_id       = openstack_lb_pool_v2.balancer[each.value.listener].id
  subnet_id     = local.nodes[each.value.node].subnet_id
  address       = each.value.address
  protocol_port = each.value.node_port
}

resource "openstack_networking_floatingip_v2" "balancer" {
  for_each = toset([for name, balancer in local.balancers : name if balancer.is_public])
  pool     = var.external_network
  port_id  = openstack_lb_loadbalancer_v2.balancer[each.key].vip_port_id
  tags     = local.tag_list
}

resource "openstack_networking_secgroup_rule_v2" "from_balancer" {
  for_each          = local.balancer_rules
  security_group_id = openstack_networking_secgroup_v2.this[each.value.to].id
  description       = "${each.value.balancer} load balancer"
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = each.value.node_port
  port_range_max    = each.value.node_port
  remote_ip_prefix  = each.value.range
}
