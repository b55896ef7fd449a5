# The install stage: packages and programs. It skips what is there, so it also runs on a baked
# image. The distro's parts supply `install_packages` and `install_addon`.

# Only a machine that is in no cluster yet, and only once.
reboot_once() {
  local reason=$1 remedy=$2
  if engine_has_data; then
    die "$reason" 'reboot when it suits you'
  fi
  if [[ -e $DATA/rebooted ]]; then
    die "$reason, even after a reboot" "$remedy"
  fi
  write_file "$DATA/rebooted" <<<"$reason"
  say "rebooting: $reason"
  systemctl reboot
  sleep infinity
}

install_software() {
  # cloud-init does not flush what it wrote, and will not write it again after a power cut.
  sync
  # One quiet try beside the package manager; the step below repeats it and reports.
  (
    set -eo pipefail
    install_programs
  ) &>/dev/null &
  step 'installing packages' install_packages
  record running "downloading $ENGINE"
  wait
  step "downloading $ENGINE" install_programs
}

stage_install() {
  show_status_at_login
  step 'checking the machine' check_machine
  # Nothing that needs the network may stand between a member's boot and Kubernetes.
  if engine_has_data; then
    check_size
  else
    run_hooks "${BEFORE_INSTALL[@]}"
    check_size
    install_software
    run_hooks "${AFTER_INSTALL[@]}"
  fi
  finish
}

STAGES+=(install)
COMMANDS[install]=stage_install
