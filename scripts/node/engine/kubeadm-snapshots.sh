# Snapshots under kubeadm, by the tools in the image of the etcd that this server runs.

# run_etcd_tool IMAGE COMMAND...
run_etcd_tool() {
  local image=$1 folder mounts=()
  for folder in "$PKI/etcd" "$DATA" /var/lib/etcd; do
    mounts+=(--mount "type=bind,src=$folder,dst=$folder,options=rbind:rw")
  done
  ctr -n k8s.io run --rm --net-host --cgroup '' "${mounts[@]}" "$image" "cozybake-$RANDOM" "${@:2}"
}

# A member without a quorum would give a snapshot too, of a past that the others have left.
engine_take_snapshot() {
  local folder=$1 image etcdctl
  image=$(sed -n 's/^ *image: //p' /etc/kubernetes/manifests/etcd.yaml)
  etcdctl=(
    etcdctl --endpoints https://127.0.0.1:2379 --cacert "$PKI/etcd/ca.crt"
    --cert "$PKI/etcd/healthcheck-client.crt" --key "$PKI/etcd/healthcheck-client.key"
  )
  run_etcd_tool "$image" "${etcdctl[@]}" endpoint health
  run_etcd_tool "$image" "${etcdctl[@]}" snapshot save "$folder/db"
}

# The result is a cluster of this one member, under a new id, which no old member can disturb. Its
# revision jumps, so that kubelets and controllers that ran on read everything anew.
engine_restore() {
  local database=$1 url=https://$NODE_IP:$PEER_PORT image tool=etcdutl
  systemctl start containerd
  write_kubeadm_config
  # It pulls the images that are missing.
  run_kubeadm init phase preflight
  image=$(kubeadm config images list --config "$DATA/kubeadm.yaml" | grep /etcd:)
  engine_discard_data
  engine_install_ca
  install -dm700 /var/lib/etcd
  # Kubernetes's own images of etcd 3.5 lack that tool, and their etcdctl does the same.
  run_etcd_tool "$image" "$tool" version || tool=etcdctl
  run_etcd_tool "$image" "$tool" snapshot restore "$database" --data-dir /var/lib/etcd/restored \
    --name "$NODE_NAME" --initial-cluster "$NODE_NAME=$url" --initial-advertise-peer-urls "$url" \
    --initial-cluster-token "$(</proc/sys/kernel/random/uuid)" \
    --bump-revision 1000000000 --mark-compacted ||
    die "the restore failed: $(last_logged_line)" 'under Kubernetes 1.34, use 1.34.2 or later'
  mv /var/lib/etcd/restored/member /var/lib/etcd
  rmdir /var/lib/etcd/restored
}

engine_discard_data() {
  rm -rf /var/lib/etcd/{member,restored}
}
