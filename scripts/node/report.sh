#!/bin/bash
# Writes one archive that says what state this machine is in, with its secrets masked.
#
# Unlike the parts of cozybake-node, this is a program by itself. A machine whose user-data had no
# room for it can so be given it on standard input.

PATH=$PATH:/usr/local/bin:/opt/bin:/var/lib/rancher/rke2/bin
export LC_ALL=C

# Only these are copied. Keys, kubeconfigs, user-data and the user's own files never are.
SETTINGS=(
  /etc/cozybake/{node.env,installer-values.yaml,kubeadm.yaml}
  /etc/rancher/*/{config.yaml,config.yaml.d/*,registries.yaml}
  /etc/containerd/{config.toml,certs.d/*/hosts.toml}
  /etc/kubernetes/manifests/*
)
LOGS=(/run/cozybake/log/* /var/log/pods/kube-system_{etcd,kube}-*/*/*.log)
SECRET_NAME='(token|passw(or)?d|secret|[_-]key|auth|credentials?)["'\'']? *[:=] *'
LINES_KEPT=3000

# Prints this machine's secrets, one on each line, so that they are found wherever they stand.
list_secrets() {
  local files=(/etc/cozybake/*.{env,json} "${SETTINGS[@]}")
  {
    cat /etc/rancher/node/password /var/lib/rancher/*/server/{token,agent-token}
    grep -ohiE "$SECRET_NAME.*" "${files[@]}" | sed -E "s/^$SECRET_NAME//I"
    grep -ohE '://[^/@ ]+@' "${files[@]}" | tr -d @
    grep -ohE "https?://[^ ']+" /etc/cozybake/payload.env
  } 2>/dev/null | sed -E "s/^[\"']//; s/[\"'].*//; p; s/.*://" | grep -E '^[^/].{5}'
}

mask_known_secrets() {
  awk 'FILENAME != "-" { secrets[$0]; next }
    { for (secret in secrets) while (at = index($0, secret))
        $0 = substr($0, 1, at - 1) "***" substr($0, at + length(secret))
      print }' "$WORK/secrets" -
}

# mask VALUE
# VALUE matches what follows the name of a secret: one word in a log, the rest of a setting's line.
mask() {
  local value=$1
  mask_known_secrets | sed -E "
    s/-----BEGIN [A-Z ]*PRIVATE KEY.*-----END/***/
    /-----BEGIN [A-Z ]*PRIVATE KEY/,/-----END/d
    s/($SECRET_NAME)$value/\\1***/gI
    s#://[^/@ ]+@#://***@#g
    s#(://[^ ?\"']+\\?)[^ \"']+#\\1***#g
    s#/p/[^/ ]+/n/#/p/***/n/#g
    s/K10[0-9a-f]{64}::[^ \"']+/***/g
    s/\\b[a-z0-9]{6}\\.[a-z0-9]{16}\\b/***/g
    s/(Bearer|Basic|[Cc]ommand line:) .*/\\1 ***/
    /name: .*(token|passw|secret|key)/I { n; s/value: .*/value: ***/; }"
}

# save NAME COMMAND...
# A command that is missing, fails or hangs says so in the report.
save() {
  local name=$1
  {
    echo "\$ ${*:2}"
    timeout 20 "${@:2}" 2>&1 || echo "(exit status $?)"
    echo
  } | mask '[^ ]+' >>"$REPORT/$name.txt"
}

save_machine() {
  local command
  for command in 'cat /etc/os-release' 'uname -a' uptime timedatectl lscpu 'free -m' 'df -h' \
    'lsblk -o +FSTYPE,MODEL' lvs 'zpool status' 'ip address' 'ip route' 'cat /etc/resolv.conf' \
    'ss -ltnu' lsmod 'systemctl --failed' 'cloud-init status'; do
    # shellcheck disable=SC2086 # A command and its arguments.
    save machine $command
  done
}

# Not the whole journal, which has the output of the user's own commands.
save_journals() {
  local unit
  for unit in cozybake k3s rke2 kubeadm kubelet containerd; do
    save "journal-$unit" journalctl --no-pager -n "$LINES_KEPT" -u "$unit*"
  done
  save journal-kernel journalctl --no-pager -n "$LINES_KEPT" -k
}

# Only a server has the admin's kubeconfig.
save_cluster() {
  local kubeconfig kind kubectl=(kubectl)
  if [[ -e /etc/rancher/k3s ]]; then
    kubectl=(k3s kubectl)
  fi
  for kubeconfig in /etc/rancher/*/{k3s,rke2}.yaml /etc/kubernetes/admin.conf; do
    [[ -f $kubeconfig ]] || continue
    for kind in nodes pods packages.cozystack.io helmreleases events; do
      save cluster "${kubectl[@]}" --kubeconfig "$kubeconfig" --request-timeout=5s \
        get "$kind" -A -o wide
    done
  done
}

# save_files VALUE PATH...
save_files() {
  local value=$1 path
  for path in "${@:2}"; do
    [[ -f $path ]] || continue
    mkdir -p "$REPORT/files${path%/*}"
    tail -n "$LINES_KEPT" "$path" | mask "$value" >"$REPORT/files$path"
  done
}

write_report() {
  local archive
  if ((EUID != 0)); then
    echo 'cozybake: only root can write a report' >&2
    exit 1
  fi
  umask 077
  WORK=$(mktemp -d /run/cozybake-report.XXXXXX) || exit
  trap 'rm -rf "$WORK"' EXIT
  REPORT=$WORK/report
  mkdir "$REPORT"
  list_secrets >"$WORK/secrets"

  save status cozybake-node status
  save_machine
  save_journals
  save_cluster
  save_files '.*' "${SETTINGS[@]}"
  save_files '[^ ]+' "${LOGS[@]}"

  archive=$(mktemp /var/tmp/cozybake-report-XXXXXX.tar.gz) || exit
  tar -C "$WORK" -czf "$archive" report || exit
  # So that whoever called sudo can copy it off the machine.
  chown "${SUDO_UID:-0}" "$archive"
  echo "$archive"
}

# Where this script itself comes from standard input, no command may read the rest of it.
write_report </dev/null
