# The one machine of the one-line form, for which kubeadm makes all keys itself.

set_up_node() {
  run_kubeadm init --skip-phases mark-control-plane --skip-token-print
  until engine_kubectl label --overwrite node "$NODE_NAME" "$SERVER_LABEL"; do
    sleep 1
  done
}
