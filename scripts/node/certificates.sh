# Extra CA certificates, before the first download.

# An image without the tool gets it with its packages, and it runs then.
update_trust() {
  if command -v "${UPDATE_TRUST[0]}"; then
    "${UPDATE_TRUST[@]}"
  fi
}

trust_certificates() {
  step 'trusting certificates' update_trust
}

BEFORE_INSTALL+=(trust_certificates)
