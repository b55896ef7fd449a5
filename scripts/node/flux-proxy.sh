# Gives the proxy to Flux, which pulls the platform's packages.

apply_proxy() {
  local secret_file=$1
  apply_yaml "$secret_file"
  kube_when_ready -n cozy-fluxcd set env deployment/flux --from=secret/proxy
}

declare -A APPLY_BY_ENDING
APPLY_BY_ENDING[proxy]=apply_proxy
