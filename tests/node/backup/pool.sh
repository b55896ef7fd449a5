# shellcheck shell=bash disable=SC2154
# Volumes of LVM or ZFS, as files in $ROOT/volumes. $ROOT/free holds the bytes that the pool has left.
cd "$ROOT/volumes" || exit 5
last=${*: -1}
case "$name $*" in
  'lvs '*data_percent*) echo "  $(($(<"$ROOT/free") * 4))B 75.00" ;;
  'zfs list -Hpo available '*) cat "$ROOT/free" ;;
  'lvs '*) { ls && echo pvc-1_00000 && echo thin; } | sed 's/^/  /' ;;
  'zfs list '*) { ls && echo pvc-1_00000; } | sed 's#^#pool/#' ;;
  'lvcreate '*) set -C && head -c "$4" /dev/zero >"$2" ;;
  'zfs create '*) set -C && head -c "$3" /dev/zero >"${last#*/}" ;;
  'lvremove '* | 'zfs destroy '*) rm "${last#*/}" ;;
  'lvrename '*) [[ ! -e $2 ]] && mv "${1#*/}" "$2" ;;
  'zfs rename '*) [[ ! -e ${3#*/} ]] && mv "${2#*/}" "${3#*/}" ;;
esac
exit
