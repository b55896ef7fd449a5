# Only in a bake. What it writes holds for any cluster, and spares each first boot a restart of
# networkd.

prepare_network_managers() {
  step 'network managers' leave_cni_alone
}

AFTER_INSTALL+=(prepare_network_managers)
