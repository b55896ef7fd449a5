{% include "terraform/common/balancer-rules.tf" %}

# A load balancer takes one subnet in each zone, and reaches no target in a zone where it has none.
data "aws_subnet" "of_target" {
  for_each = toset(flatten([for balancer in local.balancers : balancer.nodes]))
  id       = local.nodes[each.key].subnet_id
}

locals {
  balancer_subnets_by_zone = {
    for name, balancer in local.balancers :
    name => { for node in balancer.nodes : data.aws_subnet.of_target[node].availability_zone => data.aws_subnet.of_target[node].id... }
  }
  balancer_records = { for name, balancer in aws_lb.balancer : name => { type = "CNAME", value = balancer.dns_name } }
}

resource "aws_lb" "balancer" {
  for_each                         = local.balancers
  name_prefix                      = "${substr(each.key, 0, 3)}-"
  load_balancer_type               = "network"
  internal                         = !each.value.is_public
  subnets                          = [for ids in local.balancer_subnets_by_zone[each.key] : ids[0]]
  security_groups                  = [aws_security_group.balancer[each.key].id]
  enable_cross_zone_load_balancing = true
  tags                             = merge(var.tags, { Name = "${local.cluster.name}-${each.key}", Cluster = local.cluster.name })

  # The nodes take their fixed addresses first.
  depends_on = [aws_instance.this, aws_internet_gateway.this]
}

resource "aws_lb_target_group" "balancer" {
  for_each    = local.balancer_listeners
  name_prefix = "${substr(each.value.balancer, 0, 3)}-"
  vpc_id      = local.vpc_id
  target_type = "ip"
  protocol    = "TCP"
  port        = each.value.node_port
  tags        = merge(var.tags, { Name = "${local.cluster.name}-${each.key}", Cluster = local.cluster.name })

  # A node that is sent its own request would drop it, if it came from its own address.
  preserve_client_ip = false

  # The API may answer 401 to a check that has no credentials.
  health_check {
    protocol            = "TCP"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

resource "aws_lb_target_group_attachment" "balancer" {
  for_each         = local.balancer_targets
  target_group_arn = aws_lb_target_group.balancer[each.value.listener].arn
  target_id        = each.value.address
  port             = each.value.node_port
  depends_on       = [aws_instance.this]
}

resource "aws_lb_listener" "balancer" {
  for_each          = local.balancer_listeners
  load_balancer_arn = aws_lb.balancer[each.value.balancer].arn
  protocol          = "TCP"
  port              = each.value.port
  tags              = var.tags

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.balancer[each.key].arn
  }
}

# The nodes see only the load balancer's address, so this group decides who gets in.
resource "aws_security_group" "balancer" {
  for_each    = local.balancers
  name        = "${local.cluster.name}-${each.key}-balancer"
  description = "The ${each.key} load balancer of ${local.cluster.name}"
  vpc_id      = local.vpc_id
  tags        = var.tags
}

resource "aws_vpc_security_group_ingress_rule" "to_balancer" {
  for_each                     = local.balancer_rules
  security_group_id            = aws_security_group.balancer[each.value.balancer].id
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
  cidr_ipv4                    = each.value.range
  referenced_security_group_id = each.value.range == null ? aws_security_group.this["nodes"].id : null
}

# These two carry the health checks too.
resource "aws_vpc_security_group_egress_rule" "from_balancer" {
  for_each                     = local.balancer_listeners
  security_group_id            = aws_security_group.balancer[each.value.balancer].id
  ip_protocol                  = "tcp"
  from_port                    = each.value.node_port
  to_port                      = each.value.node_port
  referenced_security_group_id = aws_security_group.this[each.value.to].id
}

resource "aws_vpc_security_group_ingress_rule" "from_balancer" {
  for_each                     = local.balancer_listeners
  security_group_id            = aws_security_group.this[each.value.to].id
  ip_protocol                  = "tcp"
  from_port                    = each.value.node_port
  to_port                      = each.value.node_port
  referenced_security_group_id = aws_security_group.balancer[each.value.balancer].id
}
