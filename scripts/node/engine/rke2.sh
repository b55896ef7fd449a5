# Where RKE2 differs from k3s. This follows k3s.sh, with every name in that made RKE2's.

ENGINE_UNIT=${ENGINE_UNIT:-$(cd /etc/systemd/system && ls rke2-{server,agent}.service 2>/dev/null)}

# RKE2 unpacks these when it first starts. Its CIS profile runs etcd as a user of that name.
engine_install() {
  local name
  mkdir -p "$BIN"
  for name in kubectl crictl; do
    [[ -e $BIN/$name || -L $BIN/$name ]] || ln -s "$RKE2_DATA/bin/$name" "$BIN/$name"
  done
  id etcd &>/dev/null || useradd --system --user-group --no-create-home --shell /sbin/nologin etcd
}

engine_kubectl() {
  "$RKE2_DATA/bin/kubectl" --kubeconfig "$ENGINE_KUBECONFIG" "$@"
}

# The API has a port of its own, which opens once etcd runs.
engine_has_joined() {
  local server=$1
  [[ $(ask_server -w '%{http_code}' "https://${server%:*}:6443/readyz") == *[24]?? ]]
}

# etcd is a pod here, which the kubelet would start again from its old manifest.
engine_forget_decision() {
  : >"$STATE/rke2.env"
  if ! engine_has_data; then
    rm -f "$RKE2_DATA/agent/pod-manifests/etcd.yaml"
  fi
}

# RKE2 founds a cluster whenever it is given no server, so its unit asks this before each start.
require_decision() {
  engine_has_data || [[ -s $STATE/rke2.env ]]
}

COMMANDS["rke2-decided"]=require_decision
