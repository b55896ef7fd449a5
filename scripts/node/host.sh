# The host stage: at every boot, offline. Each step fails unless what it set has taken effect.

stage_host() {
  require_stage install
  step 'loading modules' load_modules
  step 'applying sysctls' apply_sysctls
  step 'swap and BPF' prepare_kernel
  step 'filtering LVM' filter_lvm
  step 'starting storage services' start_storage_services
  step 'network managers' leave_cni_alone
  step 'firewall' set_up_firewall
  run_hooks "${AFTER_HOST[@]}"
  finish
}

STAGES+=(host)
COMMANDS[host]=stage_host
