# For a machine with no declared address. The one that it finds is kept.

FINDS_ADDRESS=1

pin_address() {
  local range address name
  if [[ $NODE_CIDRS ]]; then
    for range in "${NODE_CIDRS[@]}"; do
      address=$(ip -4 -o address show to "$range" | awk -F'[ /]+' 'NR == 1 {print $4}')
      [[ $address ]] && break
    done
  else
    # A look-up in the routing table; nothing is sent.
    address=$(ip -4 route get 192.0.2.1 | sed -n 's/.* src \([^ ]*\).*/\1/p') || :
  fi
  [[ $address ]] || pending "no address in ${NODE_CIDRS[*]:-the network of a default route}" \
    'check its network, or set network.node_cidrs'

  # Addresses are unique even where every machine is called localhost.
  if [[ $NAME_BY_ADDRESS ]]; then
    name=$NODE_NAME-${address//./-}
    hostnamectl set-hostname "$name"
  fi
  engine_save_address "$address" "$name"
}

# Completes the settings that node.env could not hold.
load_address() {
  NODE_IP=$(engine_saved_address)
  if [[ $NAME_BY_ADDRESS ]]; then
    NODE_NAME+=-${NODE_IP//./-}
  fi
}

find_address() {
  if ! engine_has_data; then
    step 'waiting for the address' pin_address
  fi
  load_address
}

BEFORE_ENGINE+=(find_address)
BEFORE_PLATFORM+=(load_address)
