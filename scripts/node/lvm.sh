# Keeps the host's LVM off the volumes of workloads, without hiding one that the host uses.

physical_volumes() {
  pvs --noheadings -o pv_name | xargs -r readlink -f | sort
}

# Written once, so that an admin can edit it.
filter_lvm() {
  local file=/etc/lvm/lvmlocal.conf volumes kind rules first_rule original rest
  grep -qs '# cozybake' "$file" && return

  # Reject each kind of device that holds none of the host's volumes.
  volumes=$(physical_volumes)
  for kind in drbd dm- zd loop; do
    [[ $volumes == */dev/$kind* ]] && continue
    # An encrypted disk may still be closed.
    [[ $kind == dm- ]] && grep -qs '^[^#]' /etc/crypttab && continue
    rules+="\"r|^/dev/$kind.*|\","
  done
  # The first rule that matches decides, so the machine's own rules still hold after ours.
  # lvmconfig prints them as global_filter=[RULES].
  rules+=$(lvmconfig devices/global_filter 2>/dev/null | sed -E 's/^[^=]*=\[?//; s/\]$//' || :)

  # This may be put back, and every LVM command fails on a file with no section.
  original=$(cat "$file" 2>/dev/null || echo 'local {}')
  # The file's own filter, which may span lines up to its closing bracket, becomes a comment.
  rest=$(sed '/^\s*global_filter/{:a;/][^"]*$/!{N;ba};s/^/#/mg}' <<<"$original")
  write_lines "$file" "devices { global_filter = [${rules%,}] } # cozybake" "$rest"

  first_rule=${rules%%,*}
  if [[ $(lvmconfig devices/global_filter) != *"$first_rule"* ]] ||
    [[ $(physical_volumes) != "$volumes" ]]; then
    write_file "$file" <<<"$original"
    die 'the filter failed, or hid a volume' "set global_filter in $file, followed by # cozybake"
  fi
}
