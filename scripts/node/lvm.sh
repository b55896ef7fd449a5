# Keeps the host's LVM off the volumes of workloads, without hiding one that the host uses.

physical_volumes() { pvs --noheadings -o pv_name | xargs -r readlink -f | sort; }

# Written once, so that an admin can edit it.
filter_lvm() {
  file=/etc/lvm/lvmlocal.conf
  grep -qs '# cozybake' "$file" && return
  before=$(physical_volumes)
  for kind in drbd dm- zd loop; do
    # An encrypted disk may still be closed.
    [[ $before == */dev/$kind* ]] || { [[ $kind == dm- ]] && grep -qs '^[^#]' /etc/crypttab; } || rules+="\"r|^/dev/$kind.*|\","
  done
  # The first rule that matches decides, so the machine's own rules still hold after ours.
  rules+=$(lvmconfig devices/global_filter 2>/dev/null | sed -E 's/^[^=]*=\[?//; s/\]$//' || :)
  # This may be put back, and every LVM command fails on a file with no section.
  old=$(cat "$file" 2>/dev/null || echo 'local {}')
  # Its old setting, which may span lines, becomes a comment.
  printf 'devices { global_filter = [%s] } # cozybake\n%s\n' "${rules%,}" "$(sed '/^\s*global_filter/{:a;/][^"]*$/!{N;ba};s/^/#/mg}' <<<"$old")" | write_file "$file"
  [[ $(lvmconfig devices/global_filter) == *"${rules%%,*}"* && $(physical_volumes) == "$before" ]] && return
  write_file "$file" <<<"$old"
  die 'the filter failed, or hid a volume' "set global_filter in $file, followed by # cozybake"
}
