# A server under kubeadm. Each builds its control plane from its own file, by the phases of
# `kubeadm init`. So it needs no token and no uploaded certificates, both of which would expire.

# `found`, or the HOST:PORT to join through. It holds for one start.
DECISION=$STATE/kubeadm.decision
PKI=/etc/kubernetes/pki

engine_install_ca() {
  mkdir -p "$PKI"
  cp -r /etc/cozybake/ca/. "$PKI"
}

# Every API server's certificate has this name, whatever its address.
ask_cluster() {
  local server=$1
  curl -s --noproxy '*' -m4 -o /dev/null -w '%{http_code}' --cacert /etc/cozybake/ca/ca.crt \
    --connect-to "::$server" https://kubernetes/readyz
}

# Whether a server of this cluster, and of no other, runs at HOST:PORT.
engine_answers() {
  local server=$1
  ask_cluster "$server" >/dev/null
}

engine_has_joined() {
  local server=$1
  [[ $(ask_cluster "$server") == [24]?? ]]
}

# The etcd of a try that failed must not run while this server says that it is fresh. Nothing
# starts the kubelet at boot but this unit.
engine_forget_decision() {
  : >"$DECISION"
  if ! is_set_up && is_active containerd; then
    clean_node &>"$LOG"
  fi
}

engine_found() {
  echo found >"$DECISION"
}

engine_join() {
  local server=$1
  echo "$server" >"$DECISION"
}

# await SECONDS WHAT REMEDY COMMAND...
# Repeats a command that fails until something else is ready, and lets `status` show why.
await() {
  local seconds=$1 what=$2 remedy=$3 started output
  started=$(now)
  until output=$("${@:4}" 2>&1); do
    # curl's time would make each try news, and the command's own remedy gives way to this one.
    output="$what: $(tail -n1 <<<"$output" | sed -E 's/ after [0-9]+ m\w+//; s/\x1f.*//')"
    if (($(now) - started > seconds)); then
      die "$output" "$remedy"
    fi
    printf '%s\037%s\n' "$output" "$remedy" >"$AWAITED"
    sleep 1
  done
  rm -f "$AWAITED"
}

# The admin's own rights come from an object that a new cluster does not have yet.
as_super_admin() {
  kubectl --kubeconfig /etc/kubernetes/super-admin.conf --request-timeout=1m "$@"
}

ask_own_api() {
  as_super_admin --server "https://$NODE_IP:$API_PORT" "$@"
}

# That phase takes no settings when it is called by itself.
wait_for_control_plane() {
  local earlier=preflight,certs,kubeconfig,etcd,control-plane,kubelet-start
  local later=upload-config,upload-certs,mark-control-plane,bootstrap-token,kubelet-finalize,addon
  run_kubeadm init --skip-phases "$earlier,$later,show-join-command"
}

start_control_plane() {
  if ! engine_has_data && [[ ! -s $DECISION ]]; then
    die 'there is no decision to found or to join'
  fi
  run_kubeadm init phase preflight
  engine_install_ca
  run_kubeadm init phase certs all
  run_kubeadm init phase kubeconfig all
  run_kubeadm init phase etcd local
  run_kubeadm init phase control-plane all
  if [[ -d /etc/cozybake/pods ]]; then
    cp /etc/cozybake/pods/* /etc/kubernetes/manifests
  fi
  join_etcd
  run_kubeadm init phase kubelet-start
  await 600 'etcd is not ready' "open ports 2379 and $PEER_PORT; see /var/log/pods" promote_learner
  wait_for_control_plane
}

apply_cluster_objects() {
  run_kubeadm init phase upload-config all
  run_kubeadm init phase bootstrap-token
  run_kubeadm init phase addon coredns
  sed "s/@NODE_IP@/$NODE_IP/g" /etc/cozybake/kubeadm-objects.yaml |
    ask_own_api apply --server-side --force-conflicts -f -
}

# What a cluster needs once. Any server that finds it unfinished does it, whichever one founded.
# A slow answer is awaited, as a new try would stop the control plane.
set_up_cluster() {
  await 600 'the API does not answer at its address' 'check api.endpoint or api.vip' \
    as_super_admin get --raw /readyz
  await 600 'the cluster is not set up' 'see /var/log/pods' apply_cluster_objects
}

# That of a cluster which began as one server, whether this one or another.
is_one_servers_address() {
  local endpoint=$1
  [[ " $NODE_IP ${PEERS[*]#*=} " == *" ${endpoint%:*} "* ]]
}

set_up_node() {
  local endpoint labels
  start_control_plane
  mapfile -t labels < <(own_labels)
  await 600 'the node has not registered' 'see journalctl -u kubelet' \
    ask_own_api label --overwrite node "$NODE_NAME" "$SERVER_LABEL" "${labels[@]}"
  endpoint=$(ask_own_api -n kube-system get configmap cozybake-kubeadm --ignore-not-found \
    -o 'jsonpath={.data.endpoint}')
  if [[ -z $endpoint ]] || is_one_servers_address "$endpoint"; then
    set_up_cluster
  fi
}
