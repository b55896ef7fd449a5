# A pool from an earlier installation, on the first server or in another's answer, is a trace of the
# cluster.

# START_AFRESH names the pools as they are. Their fingerprints change once a cluster starts on
# them, so the setting does nothing at the next loss.
refuse_if_old_pools() {
  local pools name
  pools=$(awk 'NF > 3 {printf " %s=%s", $2, $4}' <<<"- $NODE_NAME - $(old_pool)"$'\n'"$ANSWERS")
  name=pool-$(sha256sum <<<"$pools" | head -c8)
  if [[ $pools && $START_AFRESH != "$name" ]]; then
    pending "this cluster has run before, and left pools:$pools" \
      "restore a snapshot; to start afresh, set start_afresh: $name and rebuild this one"
  fi
}

BEFORE_FOUNDING+=(refuse_if_old_pools)
