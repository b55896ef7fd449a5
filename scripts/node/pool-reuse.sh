# A server that takes an old pool into a cluster changes its fingerprint first, so that a
# `start_afresh` which names the old one is spent. The machine remembers the old one, and so comes
# to the same decision after a power cut.

reuse_pool() {
  local fingerprint
  fingerprint=$(old_pool)
  if [[ $fingerprint ]]; then
    step 'tagging the old pool' pool_tag "$fingerprint"
  fi
}

AFTER_DECISION+=(reuse_pool)
