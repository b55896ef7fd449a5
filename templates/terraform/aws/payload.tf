variable "instance_profiles" {
  description = "Instance profiles of your own, such as { server = \"NAME\", agent = \"NAME\" }. A role that is not named gets a new one."
  type        = map(string)
  default     = {}

  validation {
    condition     = length(setsubtract(keys(var.instance_profiles), ["server", "agent"])) == 0
    error_message = "The keys are `server` and `agent`."
  }
}

locals {
  payload_prefix = "${substr(replace(local.cluster.name, ".", "-"), 0, 24)}-"
  new_roles      = setsubtract(local.payload_roles, keys(var.instance_profiles))
  role_arns = merge(
    { for role, made in aws_iam_role.this : role => made.arn },
    { for role, given in data.aws_iam_instance_profile.given : role => given.role_arn },
  )
  instance_profiles = merge({ for role, made in aws_iam_instance_profile.this : role => made.name }, var.instance_profiles)

  # Taken from the policy and the object, so that no machine starts before both exist.
  payload_urls = {
    for name, machine in local.payload_specs :
    name => "s3://${aws_s3_bucket_policy.payloads.bucket}/${aws_s3_object.payload[machine.payload.key].key}"
  }
}

data "aws_iam_instance_profile" "given" {
  for_each = var.instance_profiles
  name     = each.value
}

data "aws_service_principal" "ec2" {
  service_name = "ec2"
}

# All that these roles may do is in the bucket's policy.
resource "aws_iam_role" "this" {
  for_each    = local.new_roles
  name_prefix = "${local.payload_prefix}${each.key}-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = data.aws_service_principal.ec2.name } }]
  })
}

resource "aws_iam_instance_profile" "this" {
  for_each    = local.new_roles
  name_prefix = "${local.payload_prefix}${each.key}-"
  role        = aws_iam_role.this[each.key].name
}

resource "aws_s3_bucket" "payloads" {
  bucket_prefix = "${local.payload_prefix}payloads-"
  tags          = merge(var.tags, { Cluster = local.cluster.name })
}

resource "aws_s3_bucket_public_access_block" "payloads" {
  bucket                  = aws_s3_bucket.payloads.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_policy" "payloads" {
  bucket = aws_s3_bucket_public_access_block.payloads.bucket
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [for role, arn in local.role_arns : {
        Effect    = "Allow"
        Principal = { AWS = arn }
        Action    = "s3:GetObject"
        Resource  = "${aws_s3_bucket.payloads.arn}/${role}/*"
      }],
      # A role of your own may have wider rights, such as to list and read every bucket.
      [{
        Effect      = "Deny"
        Principal   = { AWS = local.role_arns["agent"] }
        Action      = "s3:*"
        NotResource = "${aws_s3_bucket.payloads.arn}/agent/*"
      }],
    )
  })

  lifecycle {
    precondition {
      condition     = local.role_arns["server"] != local.role_arns["agent"]
      error_message = "Servers and agents need different roles, or an agent could read the cluster's CA keys."
    }
  }
}

resource "aws_s3_object" "payload" {
  for_each               = local.payload_files
  bucket                 = aws_s3_bucket_public_access_block.payloads.bucket
  key                    = each.key
  source                 = each.value
  content                = each.value == null ? "superseded before it was uploaded" : null
  server_side_encryption = "AES256"

  # A payload that changes gets another key.
  lifecycle {
    ignore_changes = [source, content]
  }
}
