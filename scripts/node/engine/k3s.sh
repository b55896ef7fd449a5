# k3s as the engine. The other parts know it only by the ENGINE* variables and engine_* functions.

# Also the name of its stage.
ENGINE=k3s
ENGINE_KUBECONFIG=/etc/rancher/k3s/k3s.yaml
# node.env names the unit, but any user may ask for the status.
ENGINE_UNIT=${ENGINE_UNIT:-$(cd /etc/systemd/system && ls k3s{,-agent}.service 2>/dev/null)}
MASKS+='; s/K10[0-9a-f]{64}[^ "]*/***/g'

K3S_DATA=/var/lib/rancher/k3s

# Installs what the engine needs beside the programs of ARTIFACTS, which come next.
engine_install() {
  local name
  mkdir -p "$BIN"
  for name in kubectl crictl; do
    [[ -e $BIN/$name || -L $BIN/$name ]] || ln -s k3s "$BIN/$name"
  done
}

# Where the engine looks for archives of container images.
engine_images_folder() {
  echo "$K3S_DATA/agent/images"
}

# Gives the engine's files their SELinux labels.
engine_relabel() {
  restorecon -Ri "$BIN/k3s" /etc/systemd/system/k3s* /var/lib/rancher
}

engine_kubectl() {
  k3s kubectl "$@"
}

# The folder that holds etcd's log and database.
engine_etcd_member() {
  echo "$K3S_DATA/server/db/etcd/member"
}

# Whether this machine is a member of a cluster. k3s discards etcd data that has a tombstone; told
# nothing, it would then start a cluster of its own on SQLite.
engine_has_data() {
  [[ -d $K3S_DATA/server/db/etcd/member/wal && ! -e $K3S_DATA/server/db/etcd/tombstone ]] ||
    [[ $ROLE == agent && -s $K3S_DATA/agent/client-kubelet.crt ]]
}

# For a machine that finds its own address. With a name, the node is called that.
engine_save_address() {
  local address=$1 name=$2 setting
  if [[ $name ]]; then
    setting="node-name: $name"
  elif [[ $ROLE == server ]]; then
    setting="advertise-address: $address"
  fi
  write_lines /etc/rancher/k3s/config.yaml.d/50-address.yaml "node-ip: $address" "$setting"
}

# A label that only the machine itself can know, or none. It replaces that of an earlier call.
engine_save_label() {
  local label=$1
  write_lines /etc/rancher/k3s/config.yaml.d/50-label.yaml "node-label+: [$label]"
}

engine_saved_address() {
  sed -n 's/^node-ip: //p' /etc/rancher/k3s/config.yaml.d/50-address.yaml
}

# Whether a server of this cluster, and of no other, runs at HOST:PORT.
engine_answers() {
  local server=$1
  [[ $(ask_server "https://$server/cacerts" | sha256sum) == "$CA_HASH "* ]]
}

# k3s answers 503 until its API server runs, which takes etcd. That then refuses a stranger.
engine_has_joined() {
  local server=$1
  [[ $(ask_server -w '%{http_code}' "https://$server/readyz") == *[24]?? ]]
}

# The decision to found or to join is in k3s.env, which the unit reads. It holds for one start.
engine_forget_decision() {
  : >"$STATE/k3s.env"
}

# Only for founding: cloud-init may write its files again, and k3s stops at a CA file that is newer
# than its datastore.
engine_install_ca() {
  install -dm700 "$K3S_DATA"/server{,/tls}
  install -m600 /etc/cozybake/ca/* "$K3S_DATA/server/tls"
  sync
}

engine_found() {
  echo K3S_CLUSTER_INIT=true >"$STATE/k3s.env"
}

engine_join() {
  local server=$1
  echo "K3S_URL=https://$server" >"$STATE/k3s.env"
}

# Keeps the server of `engine_join`. An agent needs one at every start, and learns the others.
engine_save_server() {
  local decision
  read -r decision <"$STATE/k3s.env"
  write_lines /etc/rancher/k3s/config.yaml.d/60-server.yaml "server: ${decision#K3S_URL=}"
}

# Leaves one file in the folder. A member without a quorum would give a snapshot too, of a past that
# the others have left.
engine_take_snapshot() {
  local folder=$1
  engine_kubectl get --raw /readyz
  k3s etcd-snapshot save --etcd-snapshot-dir "$folder" "${SNAPSHOT_OPTIONS[@]}"
}

# k3s makes itself etcd's only member, takes the cluster's keys from the snapshot with the token in
# its settings, and exits. It runs as a unit, so that nothing that it starts outlives it.
engine_restore() {
  local database=$1
  engine_install_ca
  in_background restore --wait -p "PartOf=$ENGINE_UNIT" -p Delegate=yes -p RuntimeMaxSec=1h \
    -p "EnvironmentFile=-/etc/systemd/system/$ENGINE_UNIT.env" \
    "$BIN/k3s" server --cluster-reset --cluster-reset-restore-path "$database" --etcd-s3=false ||
    die "the restore failed: $(journalctl -u cozybake-restore -n99 -o cat | grep level= | tail -n1 |
      sed 's/.*msg=//')" 'see journalctl -u cozybake-restore'
}

engine_discard_data() {
  stop_background restore
  rm -rf "$K3S_DATA"/server/{db/etcd,db/reset-flag,cred,tls}
}

engine_is_up() {
  is_active "$ENGINE_UNIT"
}

# engine_explain EXPLAINER...
# Ends a step with the reason why the engine is not up, which only its journal tells. Each
# explainer is a function that gets the last complaint, and may end the step with a better remedy.
engine_explain() {
  local pattern="level=(fatal|error.*Shutdown)$K3S_COMPLAINTS" complaint explainer
  complaint=$(journalctl -b -u "$ENGINE_UNIT" -n999 -o cat | grep -E "$pattern" | tail -n1) ||
    pending 'not ready yet'
  complaint=${complaint#*msg=}
  for explainer in "$@"; do
    "$explainer" "$complaint"
  done
  die "$complaint" "see journalctl -u $ENGINE_UNIT"
}

# A node that its server refuses or keeps waiting runs on, and logs why below a fatal error.
engine_expect_joining() {
  K3S_COMPLAINTS='|retrieve etcd'
  if [[ $ROLE == agent ]]; then
    K3S_COMPLAINTS='|CA cert|server is not ready'
  fi
}

# The explainer for any node that joins.
engine_explain_join() {
  local complaint=$1 remove=etcd.k3s.cattle.io/remove=true
  case $complaint in
    *'duplicate node name'*)
      die "$complaint" "on another server: kubectl annotate --overwrite node $NODE_NAME $remove"
      ;;
    *authorized* | *mismatch*) die "$complaint" 'render every node from the same cluster file' ;;
    *'newer than datastore'*) die "$complaint" 'remove the files that it names' ;;
    *'retrieve etcd'*)
      # It says so each second. An older line is from an earlier start, and this one may be slow.
      if [[ $(journalctl -u "$ENGINE_UNIT" -S-9s) == *'retrieve etcd'* ]]; then
        restart_if_stuck
      fi
      pending "$complaint"
      ;;
    # Usual while the servers start together.
    *'503 '* | *'CA certs'* | *'server is not ready'*) pending "$complaint" ;;
  esac
}

# The explainer for an agent.
engine_explain_agent() {
  local complaint=$1 secret=$NODE_NAME.node-password.k3s
  case $complaint in
    *'password rejected'*)
      die "$complaint" "on a server: kubectl -n kube-system delete secret $secret"
      ;;
    *'not yet valid'*) die "$complaint" 'set the clock' ;;
  esac
}
