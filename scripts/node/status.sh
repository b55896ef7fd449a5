# `cozybake-node status`: exits 0 when all is done, 3 while work goes on, 1 on an error. Any user may run it.

show_status_at_login() {
  write_lines /etc/profile.d/cozybake.sh "case \$- in *i*) $BIN/cozybake-node status --brief; esac"
}

quoted() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  printf '"%s"' "${text//[![:print:]]/ }"
}

read_stage() {
  local fields=(pending 0 0) unit=cozybake@$1
  [[ -e $STATE/$1 ]] && mapfile -t fields <"$STATE/$1"
  state=${fields[0]} step=${fields[3]} error=${fields[4]} remedy=${fields[6]} retry=''
  [[ $1 == k3s ]] && unit=$(cd /etc/systemd/system && ls k3s{,-agent}.service 2>/dev/null)
  active=$(systemctl is-active "$unit" 2>/dev/null)
  if [[ $state != pending && $active =~ ^(failed|inactive) && $(systemctl is-system-running) != stopping ]]; then
    state=failed error="$unit is not running" remedy="systemctl start $unit"
  fi
  [[ $state == retrying ]] && retry=$((fields[2] + fields[5] - $(now))) && retry=$((retry > 0 ? retry : 0))
  [[ $state =~ done|pending|failed ]] || fields[2]=$(now)
  seconds=$((fields[2] - fields[1]))
  # While a unit stops or restarts, the record is still that of its last run.
  [[ $state == 'done' && $active && $active != active ]] && state=running step="$unit is $active"
}

status() {
  local name overall='done' brief='done' text json notes line code=0
  for name in payload install host k3s platform; do
    declare -F "stage_$name" >/dev/null || continue
    read_stage "$name"
    line="$step${error:+: $error}"
    text+="$(printf '%-9s%-9s%5ss' "$name" "$state" "$seconds")${line:+  $line}${retry:+ (next try in ${retry}s)}"$'\n'
    text+=${remedy:+$'  remedy: '$remedy$'\n'}
    json+=",{\"stage\":\"$name\",\"state\":\"$state\",\"seconds\":$seconds,\"step\":$(quoted "$step"),\"error\":$(quoted "$error"),\"retry_in\":${retry:-null},\"remedy\":$(quoted "$remedy")}"
    [[ $overall == 'done' && $state != 'done' ]] || continue
    overall=$state brief="$name $state${line:+: $line}; see cozybake-node status" code=3
    [[ $state =~ retrying|failed ]] && code=1
  done
  [[ -e $STATE/notes ]] && while read -r line; do
    text+="warning: $line"$'\n' notes+=,$(quoted "$line")
  done <"$STATE/notes"
  case $1 in
    --json) echo "{\"state\":\"$overall\",\"stages\":[${json#,}],\"notes\":[${notes#,}]}" ;;
    --brief) echo "cozybake: $brief" ;;
    *) printf %s "$text" ;;
  esac
  return "$code"
}
