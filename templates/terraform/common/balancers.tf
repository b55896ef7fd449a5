# Load balancers for the Kubernetes API and the ingress. Both pass TCP on, so TLS ends in the cluster.

variable "api_balancer" {
  description = "Makes an \"internal\" or a \"public\" load balancer for `api.endpoint`. It admits `admin_cidrs` and the nodes."
  type        = string
  default     = null

  validation {
    condition     = var.api_balancer == null ? true : contains(["internal", "public"], var.api_balancer)
    error_message = "Give \"internal\" or \"public\", or leave it out."
  }
}

variable "ingress_balancer" {
  description = "Makes an \"internal\" or a \"public\" load balancer for the ingress. It admits `ingress_cidrs` and the nodes."
  type        = string
  default     = null

  validation {
    condition     = var.ingress_balancer == null ? true : contains(["internal", "public"], var.ingress_balancer)
    error_message = "Give \"internal\" or \"public\", or leave it out."
  }
}

variable "api_balancer_skips" {
  description = "Servers that were built before `api.endpoint` was set, so that their certificates lack it."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "egress_cidrs" {
  description = "The public ranges from which the nodes reach a public load balancer, such as that of your NAT gateway."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for range in var.egress_cidrs : can(cidrnetmask(range))])
    error_message = "Give IPv4 ranges, each with its prefix length."
  }
}

locals {
  balancers = {
    for name, kind in { api = var.api_balancer, ingress = var.ingress_balancer } :
    name => merge(local.cluster.balancers[name], { is_public = kind == "public" }) if kind != null
  }

  # Each admits its `ranges`, and the nodes' private addresses.
  balancer_listeners = merge([
    for name, balancer in local.balancers : {
      for listener in balancer.listeners : "${name}-${listener.port}" => merge(listener, {
        balancer = name
        ranges   = distinct(compact(concat(local.ranges_of[listener.from], balancer.is_public ? var.egress_cidrs : [])))
      })
    }
  ]...)

  balancer_targets = merge([
    for key, listener in local.balancer_listeners : {
      for name in local.balancers[listener.balancer].nodes : "${key} to ${name}" => merge(listener, {
        listener = key
        node     = name
        address  = local.cluster.nodes[name].ip != null ? local.cluster.nodes[name].ip : local.addresses[name].private
      }) if !(listener.balancer == "api" && contains(var.api_balancer_skips, name))
    }
  ]...)
}

output "dns_records" {
  description = "The records to make in your DNS, so that each name leads to its load balancer."
  value       = { for name, balancer in local.balancers : name => merge({ name = balancer.host }, local.balancer_records[name]) }

  precondition {
    condition     = var.api_balancer == null || local.cluster.balancers.api.host != null
    error_message = "`api_balancer` needs a DNS name that is in the API's certificate. Set `api.endpoint` in the cluster file to a name of yours, not an address, and run `cozybake terraform` again."
  }

  precondition {
    condition     = var.api_balancer != "public" || !local.cluster.balancers.api.is_needed_by_nodes || length(var.egress_cidrs) > 0
    error_message = "Under this engine the nodes use `api.endpoint` too, and a public load balancer sees their public addresses. Make `api_balancer` \"internal\", or give those addresses in `egress_cidrs`."
  }

  precondition {
    condition     = length(setsubtract(var.api_balancer_skips, local.cluster.balancers.api.nodes)) == 0
    error_message = "`api_balancer_skips` names something that is not a server."
  }

  precondition {
    condition     = var.ingress_balancer == null || length(local.cluster.balancers.ingress.nodes) > 0
    error_message = "The ingress listens on no node's `ip`. Set `cozystack.ingress_on_servers` or `cozystack.external_ips` in the cluster file, and run `cozybake terraform` again."
  }
}
