# The firewall front end of Debian and Ubuntu.

admit_by_ufw() {
  local range port
  for range in "${TRUSTED_RANGES[@]}"; do
    ufw prepend allow from "$range"
    ufw route prepend allow from "$range"
  done
  for port in "${PUBLIC_PORTS[@]}"; do
    ufw allow "$port/tcp"
  done
  ufw route allow to "$POD_CIDR"
}

if [[ -x /usr/sbin/ufw ]] && grep -qsx ENABLED=yes /etc/ufw/ufw.conf; then
  ADMIT_CLUSTER=admit_by_ufw
fi
