# kubeadm as the engine. Its unit sets the node up once, and after that only starts the kubelet.
# The part for this node's role supplies `set_up_node`.

# Also the name of its stage.
ENGINE=kubeadm
ENGINE_KUBECONFIG=/etc/kubernetes/admin.conf
ENGINE_UNIT=kubeadm.service
MASKS+='; s/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/***/g'

# Exists once all that kubeadm wrote is on the disk.
SET_UP=$DATA/kubeadm-done
# Why the last try failed, and what this one waits for. Each has a remedy after a unit separator.
COMPLAINT=$STATE/log/complaint
AWAITED=$STATE/log/awaited
# In place of kubeadm's marks. Kube-OVN selects this value, and kubeadm's taint and other label
# would keep the installer and load balancers off the servers.
SERVER_LABEL='node-role.kubernetes.io/control-plane=true'

engine_install() {
  mkdir -p "$BIN"
}

engine_kubectl() {
  kubectl --kubeconfig "$ENGINE_KUBECONFIG" "$@"
}

# For a machine that finds its own address. Its name follows from that.
engine_save_address() {
  local address=$1
  write_lines "$DATA/address" "$address"
}

engine_saved_address() {
  cat "$DATA/address"
}

# A label that only the machine itself can know, or none. It replaces that of an earlier call.
engine_save_label() {
  local label=$1
  write_lines "$DATA/kubelet.env" "KUBELET_LABEL_ARGS=--node-labels=$label"
}

# Prints each on a line. The kubelet labels only a Node that it makes, and a rebuilt machine finds
# its old one.
own_labels() {
  grep -shoP -e '--node-labels=\K[^ "]+' /var/lib/kubelet/kubeadm-flags.env "$DATA/kubelet.env" |
    tr , '\n'
}

engine_etcd_member() {
  echo /var/lib/etcd/member
}

# Only etcd's data counts. Without it, the old manifest would found an empty cluster.
engine_has_data() {
  [[ -d /var/lib/etcd/member/wal ]]
}

is_set_up() {
  [[ -e $SET_UP ]] && engine_has_data
}

# Stops every pod, and removes all that kubeadm wrote. etcd's data stays.
clean_node() {
  rm -f "$SET_UP"
  kubeadm reset phase cleanup-node --cri-socket unix:///run/containerd/containerd.sock
}

# Only a server of a cluster file has anything to decide, and its part defines these again.
engine_forget_decision() {
  :
}

engine_found() {
  :
}

engine_join() {
  :
}

# An agent has the API's address in kubeadm's own settings.
engine_save_server() {
  :
}

# Any failure is a complaint, whether or not the node joins.
engine_expect_joining() {
  :
}

# With a proxy in its environment, kubeadm would put the password into the control plane's pods.
run_kubeadm() {
  local output error
  output=$(http_proxy='' https_proxy='' kubeadm "$@" --config "$DATA/kubeadm.yaml" 2>&1) && return
  echo "$output"
  error=$(grep -m1 -o '\[ERROR.*' <<<"$output" || grep -m1 '^error' <<<"$output") || :
  die "kubeadm $*: $error" 'see journalctl -u kubeadm -u kubelet -u containerd'
}

write_kubeadm_config() {
  sed "s/@NODE_IP@/$NODE_IP/g; s/@NODE_NAME@/$NODE_NAME/g" /etc/cozybake/kubeadm.yaml |
    write_file "$DATA/kubeadm.yaml" 600
}

# Every try starts from nothing, as a power cut may have torn any file that kubeadm wrote.
try_set_up() {
  systemctl start containerd
  clean_node
  write_kubeadm_config
  # The other commands only warn of a key that they do not know.
  run_kubeadm config validate
  set_up_node
  sync
  write_lines "$SET_UP" ''
}

# The unit's own process. When it fails, the unit starts again, and so with a new decision.
run_engine() {
  local result
  if [[ $FINDS_ADDRESS ]]; then
    load_address
  fi
  if ! is_set_up; then
    attempt try_set_up
    result=$?
    rm -f "$AWAITED" "$COMPLAINT"
    if ((result != 0)); then
      tail -n20 "$LOG" | mask | tr '\037' ' '
      last_logged_line >"$COMPLAINT"
      exit 1
    fi
  fi
  systemctl start kubelet || exit
  systemd-notify --ready
  run_hooks "${WHILE_UP[@]}"
}

engine_is_up() {
  is_active "$ENGINE_UNIT" && is_active kubelet
}

# Without its time, so that the same line is not news again.
last_said_by_kubelet() {
  local pattern=$1
  journalctl -b -u kubelet -n99 -o cat | grep -E "$pattern" | tail -n1 | sed 's/^[^]]*] //'
}

# engine_explain EXPLAINER...
# Ends a step with the reason why the node is not up. Each explainer is a function that gets the
# last complaint, and may end the step with a better remedy.
engine_explain() {
  local complaint remedy explainer
  if [[ $(systemctl show -p SubState kubelet) == *auto-restart ]]; then
    die "the kubelet exits: $(last_said_by_kubelet '^[EF]|rror')" 'see journalctl -u kubelet'
  fi
  if IFS=$'\037' read -r complaint remedy 2>/dev/null <"$AWAITED"; then
    pending "$complaint" "$remedy"
  fi
  IFS=$'\037' read -r complaint remedy 2>/dev/null <"$COMPLAINT" ||
    pending "not ready yet $(last_said_by_kubelet 'Error syncing pod')"
  for explainer in "$@"; do
    "$explainer" "$complaint"
  done
  die "$complaint" "$remedy"
}

# The explainer for any node that joins.
engine_explain_join() {
  local complaint=$1
  case $complaint in
    *ImagePull*) die "$complaint" 'check the way to the registry, or set registries.mirrors' ;;
  esac
}

COMMANDS["kubeadm-run"]=run_engine
