# Admits the cluster through whatever firewall the image has, and guards the metadata service.
# OUTPUT is never touched: on OCI it keeps the machine's own users from the iSCSI boot volume.

# The function for this machine's firewall, unless firewalld runs.
ADMIT_CLUSTER=admit_by_iptables

# insert_rule TABLE CHAIN RULE...
insert_rule() {
  local table=$1
  iptables -w -t "$table" -C "${@:2}" 2>/dev/null || iptables -w -t "$table" -I "${@:2}"
}

# A reload of firewalld keeps only its permanent rules.
configure_firewalld() {
  firewall-cmd -q --permanent "$@"
}

admit_by_iptables() {
  local range port
  for range in "${TRUSTED_RANGES[@]}"; do
    insert_rule filter INPUT -s "$range" -j ACCEPT
    insert_rule filter FORWARD -s "$range" -j ACCEPT
  done
  for port in "${PUBLIC_PORTS[@]}"; do
    insert_rule filter INPUT -p tcp --dport "$port" -j ACCEPT
  done
  # Requests from outside reach a pod, and replies return to it, through FORWARD.
  insert_rule filter FORWARD -d "$POD_CIDR" -j ACCEPT
}

admit_by_firewalld() {
  local range port policy
  for range in "${TRUSTED_RANGES[@]}"; do
    # A range can be in one zone only; an admin's choice stands.
    configure_firewalld --get-zone-of-source="$range" ||
      configure_firewalld --zone=trusted --add-source="$range"
  done
  for port in "${PUBLIC_PORTS[@]}"; do
    configure_firewalld --add-port="$port/tcp"
  done
  # No zone forwards a request from outside to a pod; only a policy does.
  policy="<policy target='CONTINUE'><ingress-zone name='ANY'/><egress-zone name='ANY'/>"
  policy+="<rule family='ipv4'><destination address='$POD_CIDR'/><accept/></rule></policy>"
  write_lines /etc/firewalld/policies/cozystack.xml "$policy"
}

set_up_firewall() {
  local address admit=$ADMIT_CLUSTER add_guard=(insert_rule raw PREROUTING)
  if is_active firewalld; then
    admit=admit_by_firewalld
    add_guard=(configure_firewalld --direct --add-rule ipv4 raw PREROUTING 0)
  fi
  # In raw, as Kube-OVN puts its own ACCEPT first in FORWARD. Port 80 only, as port 53 there is
  # DNS on OCI and GCP.
  for address in "${METADATA_ADDRESSES[@]}"; do
    "${add_guard[@]}" -d "$address" -p tcp --dport 80 -j DROP
  done
  # OCI serves a machine's volumes there, with no login.
  "${add_guard[@]}" -d 169.254.0.0/16 -p tcp --dport 3260 -j DROP
  if [[ $TRUSTED_RANGES ]]; then
    "$admit"
  fi
  if is_active firewalld; then
    firewall-cmd -q --reload
  fi
}
