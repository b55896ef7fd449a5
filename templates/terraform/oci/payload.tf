locals {
  # A request cannot be renewed, and one that is replaced stops working at once. So each role has one for each of the
  # next three midnights: a new machine gets the last, and `apply` removes only those that have expired.
  expiry_days = [for hours in ["24h", "48h", "72h"] : formatdate("YYYY-MM-DD", timeadd(plantimestamp(), hours))]
  payload_requests = {
    for pair in setproduct(local.payload_roles, local.expiry_days) : join(" until ", pair) => { role = pair[0], day = pair[1] }
  }

  # A request's URL ends before the name of the object, prefix included. `import` and `-refresh-only` see only the
  # requests of earlier days, and make no machine, so they do without.
  payload_urls = {
    for name, machine in local.payload_specs : name => try(join("", [
      oci_objectstorage_preauthrequest.payloads["${machine.role} until ${local.expiry_days[2]}"].full_path,
      oci_objectstorage_object.payload[machine.payload.key].object,
    ]), machine.payload.placeholder)
  }
}

data "oci_objectstorage_namespace" "this" {
  compartment_id = var.compartment_id
}

# Its random id keeps the bucket's name apart from those of other clusters.
resource "terraform_data" "bucket_suffix" {}

# OCI encrypts every bucket.
resource "oci_objectstorage_bucket" "payloads" {
  compartment_id = var.compartment_id
  namespace      = data.oci_objectstorage_namespace.this.namespace
  name           = "${local.cluster.name}-payloads-${substr(terraform_data.bucket_suffix.id, 0, 8)}"
  access_type    = "NoPublicAccess"
  freeform_tags  = var.tags
}

resource "oci_objectstorage_object" "payload" {
  for_each  = local.payload_files
  namespace = oci_objectstorage_bucket.payloads.namespace
  bucket    = oci_objectstorage_bucket.payloads.name
  object    = each.key
  source    = each.value
  content   = each.value == null ? "superseded before it was uploaded" : null

  # A payload that changes gets another name.
  lifecycle {
    ignore_changes = [source, content]
  }
}

# Each reads the objects of one role by name, and cannot list them.
resource "oci_objectstorage_preauthrequest" "payloads" {
  for_each     = local.payload_requests
  namespace    = oci_objectstorage_bucket.payloads.namespace
  bucket       = oci_objectstorage_bucket.payloads.name
  name         = "${each.value.role}-until-${each.value.day}"
  access_type  = "AnyObjectRead"
  object_name  = "${each.value.role}/"
  time_expires = "${each.value.day}T00:00:00Z"
}
