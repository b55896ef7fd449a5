# A pool from an earlier installation, on the first server or in another's answer, is a trace of the
# cluster. So is OLD_SNAPSHOT, the newest in the bucket.

# START_AFRESH names them as they are. Fingerprints change once a cluster starts on the pools, and
# its first snapshot is newer, so the setting does nothing at the next loss.
refuse_if_old_pools() {
  local pools name
  pools=$(awk 'NF > 3 {printf " %s=%s", $2, $4}' <<<"- $NODE_NAME - $(old_pool)"$'\n'"$ANSWERS")
  name=pool-$(sha256sum <<<"$pools$OLD_SNAPSHOT" | head -c8)
  if [[ $pools$OLD_SNAPSHOT && $START_AFRESH != "$name" ]]; then
    pending "this cluster has run before, and left${OLD_SNAPSHOT:+ $OLD_SNAPSHOT}${pools:+ pools:$pools}" \
      "render with --restore latest, or set start_afresh: $name and rebuild this one"
  fi
}

BEFORE_FOUNDING+=(refuse_if_old_pools)
