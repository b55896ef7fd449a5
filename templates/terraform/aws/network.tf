data "aws_subnet" "given" {
  count = local.makes_network ? 0 : 1
  id    = var.subnet_id
}

locals {
  vpc_id     = one(concat(aws_vpc.this[*].id, data.aws_subnet.given[*].vpc_id))
  subnet_ids = { for range in local.cluster.subnets : range => local.makes_network ? aws_subnet.this[range].id : var.subnet_id }
  zones_of = {
    for range in local.cluster.subnets : range => compact([
      for name, machine in merge(local.cluster.nodes, local.cluster.groups) :
      try(var.overrides[name].zone, null) if machine.subnet == range
    ])
  }

  # Where you have said that a subnet must be. `zones` places only those that are new.
  subnet_zones = { for range, zones in local.zones_of : range => try(zones[0], length(var.zones) == 0 ? var.zone : null) }
}

resource "aws_vpc" "this" {
  count      = local.makes_network ? 1 : 0
  cidr_block = local.cluster.subnets[0]
  tags       = merge(var.tags, { Name = local.cluster.name })
}

resource "aws_vpc_ipv4_cidr_block_association" "more" {
  for_each   = setsubtract(local.new_subnets, [local.cluster.subnets[0]])
  vpc_id     = local.vpc_id
  cidr_block = each.key
}

resource "aws_subnet" "this" {
  for_each          = local.new_subnets
  vpc_id            = local.vpc_id
  cidr_block        = each.key
  availability_zone = try(local.zones_of[each.key][0], local.spread_zones[each.key])
  tags              = merge(var.tags, { Name = "${local.cluster.name} ${each.key}" })
  depends_on        = [aws_vpc_ipv4_cidr_block_association.more]

  # Moving a subnet would replace every machine in it.
  lifecycle {
    ignore_changes = [availability_zone]

    postcondition {
      condition     = self.availability_zone == coalesce(local.subnet_zones[each.key], self.availability_zone)
      error_message = "The subnet ${each.key} is in ${self.availability_zone}, and its machines and their volumes cannot move. Undo the change of `zone`."
    }
  }
}

resource "aws_internet_gateway" "this" {
  count  = local.makes_network ? 1 : 0
  vpc_id = local.vpc_id
  tags   = merge(var.tags, { Name = local.cluster.name })
}

resource "aws_route" "internet" {
  count                  = local.makes_network ? 1 : 0
  route_table_id         = aws_vpc.this[0].main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this[0].id
}

# Every machine is in `nodes`; servers are also in `servers`.
resource "aws_security_group" "this" {
  for_each    = toset(["nodes", "servers"])
  name        = "${local.cluster.name}-${each.key}"
  description = "The ${each.key} of ${local.cluster.name}"
  vpc_id      = local.vpc_id
  tags        = var.tags
}

resource "aws_vpc_security_group_ingress_rule" "this" {
  for_each                     = local.rules
  security_group_id            = aws_security_group.this[each.value.to].id
  ip_protocol                  = each.value.protocol
  from_port                    = coalesce(each.value.first, -1)
  to_port                      = coalesce(each.value.last, -1)
  cidr_ipv4                    = each.value.range
  referenced_security_group_id = each.value.range == null ? aws_security_group.this[each.value.from].id : null
  tags                         = { Name = each.value.purpose }
}

resource "aws_vpc_security_group_egress_rule" "anywhere" {
  security_group_id = aws_security_group.this["nodes"].id
  ip_protocol       = "-1"
  cidr_ipv4         = "0.0.0.0/0"
}

output "security_groups" {
  description = "For rules of your own."
  value       = { for name, group in aws_security_group.this : name => group.id }
}
