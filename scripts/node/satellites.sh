# LINSTOR's satellites, for which no Helm release waits, and the class that needs their DRBD.

# Configured can be left over from before a satellite was given its pool, so that comes first.
wait_for_satellites() {
  local nodes node condition
  nodes=$(kube get node -o name -l cozybake/pool)
  (($(wc -w <<<"$nodes") >= REPLICAS)) || pending "waiting for $REPLICAS nodes with a pool"
  for node in $nodes; do
    for condition in 'jsonpath={.spec.storagePools[0].name}' condition={Available,Configured}; do
      kube wait --timeout=0 --for="$condition" "linstorsatellite/${node#*/}" ||
        pending "the pool of $node is not up" 'see its satellite in the namespace cozy-linstor'
    done
  done
}

# The file holds the class `replicated`, or nothing if no server is to have DRBD.
apply_replicated() {
  local file=$1 nodes
  wait_for_satellites
  [[ -s $file ]] || return 0
  nodes=$(kube get node -o name -l cozybake/pool,cozybake/drbd!=none)
  if (($(wc -w <<<"$nodes") >= REPLICAS)); then
    apply_yaml "$file"
  else
    note "too few nodes have DRBD, so $file is not applied"
  fi
}

declare -A APPLY_BY_ENDING
APPLY_BY_ENDING[pools]=apply_replicated
