# An agent under kubeadm.

# An agent's data is its kubelet's identity.
engine_has_data() {
  [[ -e $SET_UP && -e /etc/kubernetes/kubelet.conf ]]
}

set_up_node() {
  local labels
  run_kubeadm join
  mapfile -t labels < <(own_labels)
  ((${#labels[@]} > 0)) || return 0
  until kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout=30s \
    label --overwrite node "$NODE_NAME" "${labels[@]}"; do
    sleep 2
  done
}

# The explainer for an agent.
engine_explain_agent() {
  local complaint=$1
  case $complaint in
    # The Node of an interrupted try, or of this machine's last installation, soon counts as lost.
    *'already exists in the cluster'*) pending "$complaint" "turn off the other $NODE_NAME" ;;
    *'not pinned'* | *'are pinned'*) die "$complaint" 'another cluster answers at that address' ;;
    *'JWS signature'*) pending "$complaint" 'the token has expired, or is of another cluster' ;;
    *'not yet valid'*) die "$complaint" 'set the clock' ;;
  esac
}
