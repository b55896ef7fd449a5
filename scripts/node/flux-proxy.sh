# Gives the proxy to Flux, which pulls the platform's packages.

# Not NO_PROXY: the operator applies its own at each start, and exits if that clashes with ours.
apply_proxy() {
  local secret_file=$1
  apply_yaml "$secret_file"
  kube_when_ready -n cozy-fluxcd set env deployment/flux --from=secret/proxy \
    --keys=HTTP_PROXY,HTTPS_PROXY
}

declare -A APPLY_BY_ENDING
APPLY_BY_ENDING[proxy]=apply_proxy
