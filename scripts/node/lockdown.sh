# Under Secure Boot a kernel refuses the DRBD that a satellite builds, and the satellite would
# never start. With this label it starts without.

label_lockdown() {
  local label
  if grep -qsvF '[none]' /sys/kernel/security/lockdown && [[ ! -d /sys/module/drbd ]]; then
    label=cozybake/drbd=none
    note 'Secure Boot is on: this node has only local volumes'
  fi
  engine_save_label "$label"
}

BEFORE_STORAGE+=(label_lockdown)
