# The host stage: at every boot, offline. Each step fails unless what it set has taken effect.

stage_host() {
  require_stage install
  step 'loading modules' load_modules
  step 'applying sysctls' apply_sysctls
  step 'swap and BPF' prepare_kernel
  step 'network managers' leave_cni_alone
  step 'firewall' set_up_firewall
  # By the last of these, the engine has all that it needs.
  run_hooks "${BEFORE_STORAGE[@]}"
  if [[ $KERNEL_PACKAGES && ! -e /lib/modules/$KERNEL/build ]]; then
    note "kernel $KERNEL has no headers, so DRBD cannot be built: install them"
  fi
  step 'filtering LVM' filter_lvm
  step 'starting storage services' start_storage_services
  run_hooks "${AFTER_STORAGE[@]}"
  finish
}

STAGES+=(host)
COMMANDS[host]=stage_host
