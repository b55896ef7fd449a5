# How a kubeadm server becomes a member of etcd: as a learner first, which has no vote, so that a
# server that dies on the way costs the others nothing.

# ask_etcd HOST CALL [JSON]
# Prints etcd's answer, and fails if that is an error. Some versions put in spaces at random.
ask_etcd() {
  local host=$1 call=$2 body=${3:-'{}'} answer
  answer=$(curl -sS --noproxy '*' -m10 --cacert "$PKI/etcd/ca.crt" \
    --cert "$PKI/etcd/healthcheck-client.crt" --key "$PKI/etcd/healthcheck-client.key" \
    -d "$body" "https://$host:2379/v3/$call") || return
  sed -E 's/([:,]) +(["[{tf])/\1\2/g' <<<"$answer"
  [[ $answer == *'"header"'* ]]
}

# Prints each member's JSON on a line.
list_members() {
  local host=$1
  ask_etcd "$host" cluster/member/list | grep -o '{"ID":[^}]*}'
}

# Prints every address at which a member may run. The one that this server joins through is not
# enough, as that may be a load balancer of the API alone.
other_hosts() {
  printf '%s\n' "${PEERS[@]#*=}"
  cut -d: -f1 "$SEEN"
}

add_learner() {
  local host
  for host in $(other_hosts); do
    add_learner_through "$host" && return
  done
  return 1
}

# This machine holds the address and has no data, so a member of that address is its own past.
add_learner_through() {
  local host=$1 url="\"https://$NODE_IP:$PEER_PORT\"" members old
  members=$(list_members "$host") || return
  old=$(grep -F "$url" <<<"$members" | cut -d'"' -f4)
  if [[ $old ]]; then
    ask_etcd "$host" cluster/member/remove "{\"ID\":\"$old\"}" || return
  fi
  ask_etcd "$host" cluster/member/add "{\"peerURLs\":[$url],\"isLearner\":true}" &&
    list_members "$host" >"$STATE/members"
}

# The manifest that kubeadm wrote would found a cluster. With data, etcd ignores that.
join_etcd() {
  local others
  if engine_has_data || [[ $(<"$DECISION") == found ]]; then
    return
  fi
  await 60 'etcd takes no new member' 'every other member must run, or be removed' add_learner
  others=$(sed -nE 's/.*"name":"([^"]*)","peerURLs":\["([^"]*)".*/\1=\2,/p' "$STATE/members" |
    tr -d '\n')
  sed -Ei "s|(.*--initial-cluster)=(.*)|\\1=$others\\2\\n\\1-state=existing|" \
    /etc/kubernetes/manifests/etcd.yaml
  grep -q initial-cluster-state=existing /etc/kubernetes/manifests/etcd.yaml
}

# Succeeds once this server's etcd runs, and votes. A learner cannot ask for that itself.
promote_learner() {
  local status id host
  status=$(ask_etcd "$NODE_IP" maintenance/status) || return
  [[ $status == *'"isLearner":true'* ]] || return 0
  id=${status#*'"member_id":"'}
  for host in $(other_hosts); do
    ask_etcd "$host" cluster/member/promote "{\"ID\":\"${id%%\"*}\"}" && return
  done
  return 1
}
