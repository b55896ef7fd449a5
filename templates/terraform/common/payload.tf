# Each machine's secrets are in its payload, in a private bucket. Its user-data says only where that is.

locals {
  payload_roles = toset(["server", "agent"])
  payload_specs = merge(local.cluster.nodes, local.cluster.groups)

  # The file for each object. A superseded object has none: it stays as it is, as a booting machine may still want it.
  payload_files = merge(
    { for key in local.cluster.superseded_payloads : key => null },
    { for name, machine in local.payload_specs : machine.payload.key => "${path.module}/nodes/${name}/payload" },
  )

  user_data_text = {
    for name, machine in local.payload_specs :
    name => replace(file("${path.module}/nodes/${name}/${machine.file}"), machine.payload.placeholder, local.payload_urls[name])
  }
  user_data_base64 = {
    for name, text in local.user_data_text :
    name => sensitive(local.payload_specs[name].payload.gzip ? base64gzip(text) : base64encode(text))
  }
}
