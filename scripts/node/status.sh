# `cozybake-node status`, which any user may run.

USAGE='usage: cozybake-node status [--json|--brief]'

show_status_at_login() {
  write_lines /etc/profile.d/cozybake.sh \
    "case \$- in *i*) $BIN/cozybake-node status --brief; esac"
}

json_string() {
  local text=$1
  text=${text//\\/\\\\}
  text=${text//\"/\\\"}
  printf '"%s"' "${text//[![:print:]]/ }"
}

# Prints a stage's state, seconds, seconds to the next try, step, error and remedy, each followed
# by a unit separator. They come from its record, and from its unit where that knows better.
read_stage() {
  local stage=$1 fields=(pending 0 0) unit unit_state retry_in
  if [[ -e $STATE/$stage ]]; then
    mapfile -t fields <"$STATE/$stage"
  fi
  local state=${fields[0]} started=${fields[1]} updated=${fields[2]} step=${fields[3]}
  local error=${fields[4]} pause=${fields[5]} remedy=${fields[6]}

  unit=${STAGE_UNITS[$stage]:-cozybake@$stage}
  unit_state=$(systemctl is-active "$unit" 2>/dev/null)
  # A unit stays active when its stage is done, so an inactive one was stopped or killed.
  if [[ $state != pending && $unit_state =~ ^(failed|inactive) ]] &&
    [[ $(systemctl is-system-running) != stopping ]]; then
    state=failed
    error="$unit is not running"
    remedy="systemctl start $unit"
  fi

  if [[ $state == retrying ]]; then
    retry_in=$((updated + pause - $(now)))
    retry_in=$((retry_in > 0 ? retry_in : 0))
  fi
  # The time of a stage that is at work runs on.
  [[ $state =~ done|pending|failed ]] || updated=$(now)
  # While a unit is activating or deactivating, the record is still that of its last run.
  if [[ $state == 'done' && $unit_state && $unit_state != active ]]; then
    state=running
    step="$unit is $unit_state"
  fi
  printf '%s\037' "$state" "$((updated - started))" "$retry_in" "$step" "$error" "$remedy"
}

# Returns 0 when all is done, 3 while work goes on, and 1 on an error.
show_status() {
  local format=$1 stage state seconds retry_in step error remedy progress warning
  local text json_stages json_notes overall='done' brief='done' exit_status=0
  for stage in "${STAGES[@]}"; do
    IFS=$'\037' read -r state seconds retry_in step error remedy < <(read_stage "$stage")
    progress=$step${error:+: $error}

    text+=$(printf '%-9s%-9s%5ss' "$stage" "$state" "$seconds")
    text+=${progress:+  $progress}
    if ((retry_in > 0)); then
      text+=" (next try in ${retry_in}s)"
    elif [[ $retry_in ]]; then
      text+=' (trying again)'
    fi
    text+=$'\n'${remedy:+  remedy: $remedy$'\n'}

    json_stages+=",{\"stage\":\"$stage\",\"state\":\"$state\",\"seconds\":$seconds"
    json_stages+=",\"step\":$(json_string "$step"),\"error\":$(json_string "$error")"
    json_stages+=",\"retry_in\":${retry_in:-null},\"remedy\":$(json_string "$remedy")}"

    # The first stage that is not done speaks for the machine.
    if [[ $overall == 'done' && $state != 'done' ]]; then
      overall=$state
      brief="$stage $state${progress:+: $progress}; see cozybake-node status"
      exit_status=3
      [[ $state =~ retrying|failed ]] && exit_status=1
    fi
  done

  if [[ -e $STATE/notes ]]; then
    while read -r warning; do
      text+="warning: $warning"$'\n'
      json_notes+=,$(json_string "$warning")
    done <"$STATE/notes"
  fi

  case $format in
    --json)
      echo "{\"state\":\"$overall\",\"stages\":[${json_stages#,}],\"notes\":[${json_notes#,}]}"
      ;;
    --brief) echo "cozybake: $brief" ;;
    *) printf %s "$text" | cat - "$DATA/welcome" 2>/dev/null ;;
  esac
  return "$exit_status"
}
