# The platform stage, on the first server. What is done is recorded in the cluster, so a rebuilt
# first server repeats nothing.

export KUBECONFIG=$ENGINE_KUBECONFIG

# The function that applies a file of /etc/cozybake/platform. Optional parts add other endings.
declare -A APPLY_BY_ENDING
APPLY_BY_ENDING[yaml]=apply_yaml

kube() {
  engine_kubectl --request-timeout=30s "$@"
}

# The command that prints why the platform has not come far enough. At first it prints nothing.
EXPLAIN_WAIT=true

# For a call that is expected to fail until the platform has come far enough.
kube_when_ready() {
  local error
  error=$(kube "$@" 2>&1 >/dev/null) || pending "$("$EXPLAIN_WAIT" 2>/dev/null)$error"
}

read_progress() {
  kube -n kube-system get configmap cozybake -o 'jsonpath={.data}' >"$STATE/progress" ||
    kube_when_ready -n kube-system create configmap cozybake
}

is_recorded() {
  local key=$1
  grep -qF "\"$key\"" "$STATE/progress"
}

# step_once KEY DESCRIPTION COMMAND...
# A step that is taken once in the life of the cluster.
step_once() {
  local key=$1 description=$2
  is_recorded "$key" && return
  step "$description" "${@:3}"
  step "$description" kube -n kube-system patch configmap cozybake --type merge \
    -p "{\"data\":{\"$key\":\"done\"}}"
}

# Prints a file, with the address of a lone server that has found its own.
with_address() {
  local file=$1
  sed "${FINDS_ADDRESS:+s/@NODE_IP@/$NODE_IP/g}" "$file"
}

apply_yaml() {
  local file=$1
  with_address "$file" | kube_when_ready apply --server-side --force-conflicts -f -
}

install_chart() {
  local output
  # An interrupted Helm leaves a record that blocks every later run. Without the record, Helm
  # adopts what it had made.
  kube -n "$RELEASE_NAMESPACE" delete secret \
    -l "owner=helm,name=$RELEASE_NAME,status in (pending-install,pending-upgrade,failed)"
  # Helm's own timeout does not cover a registry that stalls.
  output=$(with_address /etc/cozybake/installer-values.yaml |
    timeout -v $((OPERATOR_TIMEOUT + 9)) helm upgrade --install "$RELEASE_NAME" "${CHART[@]}" \
      -n "$RELEASE_NAMESPACE" --create-namespace --timeout "${OPERATOR_TIMEOUT}s" -f - 2>&1) ||
    die "$output" 'check the registry; the hook needs docker.io and a node without taints'
}

# Available says nothing of the CRDs, which the operator applies later.
wait_for_operator() {
  kube_when_ready -n cozy-system wait --timeout=20s --for=condition=Available \
    deployment/cozystack-operator
  kube_when_ready wait --timeout=20s --for=condition=Established \
    crd/{packages,packagesources}.cozystack.io
  kube_when_ready get packagesources.cozystack.io cozystack.cozystack-platform
}

install_platform() {
  local file
  run_hooks "${BEFORE_PLATFORM[@]}"
  # Registered, not Ready: there is no CNI yet.
  step_once servers 'waiting for the servers' kube_when_ready get node -o name "${SERVER_NAMES[@]}"
  step_once chart 'installing the chart' install_chart
  PATIENCE=$OPERATOR_TIMEOUT
  step_once operator 'waiting for the operator' wait_for_operator

  [[ -d /etc/cozybake/platform ]] || return 0
  PATIENCE=$READY_TIMEOUT
  POLL_INTERVAL=3
  EXPLAIN_WAIT=explain_late_releases
  for file in /etc/cozybake/platform/*; do
    # After a head start, the host stage may still be at work.
    [[ $file != *storage* ]] || require_stage host
    step_once "${file##*/}" "applying ${file##*/}" "${APPLY_BY_ENDING[${file##*.}]}" "$file"
  done
  step_once releases 'waiting for the HelmReleases' wait_for_releases
}

stage_platform() {
  until engine_is_up; do
    sleep "$POLL_INTERVAL"
  done
  STAGE_STARTED=$(now)
  if [[ ! -e $DATA/platform-done ]]; then
    step 'waiting for the API' read_progress
    if ! is_recorded complete; then
      install_platform
    fi
    require_stage host
    step_once complete 'recording completion' true
    run_hooks "${AFTER_PLATFORM[@]}"
    touch "$DATA/platform-done"
  fi
  finish
}

STAGES+=(platform)
COMMANDS[platform]=stage_platform
