# Who may reach each listener: a range, or else the security group `nodes`.
locals {
  balancer_rules = merge([
    for key, listener in local.balancer_listeners : merge(
      { "${key} from nodes" = merge(listener, { range = null }) },
      { for range in listener.ranges : "${key} from ${range}" => merge(listener, { range = range }) },
    )
  ]...)
}
