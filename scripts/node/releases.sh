# Whether Cozystack's packages and Helm releases are ready.

# Prints "NAME READY MESSAGE" for each. Helm's messages have several lines, which are joined.
list_releases() {
  local ready='.status.conditions[?(@.type=="Ready")]'
  kube get -A packages.cozystack.io,helmreleases.helm.toolkit.fluxcd.io \
    -o "jsonpath={range .items[*]}{.metadata.name} {$ready.status} {$ready.message}{\"\\r\"}{end}" |
    tr '\n\r' ' \n'
}

# Prints how many of a list are not ready, or fails when every one is ready. Most only wait for a
# dependency, so it shows the first that does not.
describe_late_releases() {
  local releases=$1 late cause
  late=$(grep -v '^[^ ]* True ' <<<"$releases") || return
  cause=$(grep -viEm1 'dependency|dependencies' <<<"$late" || head -n1 <<<"$late")
  echo "$(wc -l <<<"$late") of $(wc -l <<<"$releases") not ready: $cause; "
}

explain_late_releases() {
  describe_late_releases "$(list_releases)"
}

# Releases come in waves, so those that were asked for must exist, and the list must stand still.
wait_for_releases() {
  local releases late
  kube_when_ready -n tenant-root get tenants.apps.cozystack.io/root "${TENANT_RELEASES[@]}"
  # A list that cannot be read is one empty line, which is not ready.
  releases=$(list_releases) || :
  if late=$(describe_late_releases "$releases"); then
    pending "$late"
  fi
  sleep 5
  [[ $(list_releases) == "$releases" ]] || pending 'more are arriving'
}
