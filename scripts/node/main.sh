# The entry point, always the last file.

run_stage() {
  mkdir -p "$STATE/log" "$DATA"
  chmod 700 "$STATE/log"
  exec 3>&1
  # Until a stage is done, its start and what it has said outlive the process: a refused k3s restarts every few seconds.
  stage=${1%-*} said=$STATE/log/${1%-*}.said
  [[ -e $said ]] || now >"$said"
  read -r started <"$said"
  "stage_${1/-/_}"
}

case $1 in
  payload | install | host | k3s | k3s-watch | platform) run_stage "$1" ;;
  status) status "$2" ;;
  *)
    echo 'usage: cozybake-node status [--json|--brief]' >&2
    exit 2
    ;;
esac
