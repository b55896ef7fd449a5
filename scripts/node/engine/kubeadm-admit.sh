# Admits agents. With kubeadm's own approval, their token would get the kubelet certificate of any
# node, a server's too. So it is in a group that kubeadm does not approve, and servers judge instead.

KUBELET_SIGNER=kubernetes.io/kube-apiserver-client-kubelet

as_admin_here() {
  engine_kubectl --server "https://$NODE_IP:$API_PORT" --request-timeout=30s "$@"
}

# The asker writes much of the description, but cannot keep the name that it asks for out of it.
judge_request() {
  local name=$1 asker description servers server
  asker=$(as_admin_here get csr "$name" -o 'jsonpath={.spec.signerName} {.spec.groups}') || return
  [[ $asker == "$KUBELET_SIGNER "*'"system:bootstrappers:cozybake"'* ]] || return
  description=$(as_admin_here describe csr "$name") || return
  servers=$(as_admin_here get nodes -l node-role.kubernetes.io/control-plane -o name) || return
  for server in "$NODE_NAME" "${PEERS[@]%=*}" ${servers//node\//}; do
    if [[ $description$'\n' == *"system:node:$server"$'\n'* ]]; then
      say "refused to make an agent's token the server $server"
      as_admin_here certificate deny "$name"
      return
    fi
  done
  as_admin_here certificate approve "$name"
}

# Prints `CONDITIONS:NAME` of every request, and then of each change. It ends after two minutes,
# so that a request whose judgement failed comes up again.
watch_requests() {
  as_admin_here get csr --watch --request-timeout=2m \
    --field-selector "spec.signerName=$KUBELET_SIGNER" \
    -o 'jsonpath={.status.conditions[*].type}:{.metadata.name}{"\n"}' 2>/dev/null
}

admit_agents() {
  local line
  while true; do
    while IFS= read -r line; do
      if [[ $line =~ ^:[a-z][A-Za-z0-9_-]*$ ]]; then
        judge_request "${line#:}" </dev/null
      fi
    done < <(watch_requests)
    sleep 5
  done
}

WHILE_UP+=(admit_agents)
