# Huge pages, before the kubelet counts them. Each entry of HUGE_PAGES is KIBIBYTES=COUNT.

reserve_huge_pages() {
  local entry size count file
  for entry in "${HUGE_PAGES[@]}"; do
    size=${entry%=*}
    count=${entry#*=}
    file=/sys/kernel/mm/hugepages/hugepages-${size}kB/nr_hugepages
    if [[ -e $file ]]; then
      echo "$count" >"$file"
    fi
    grep -qsx "$count" "$file" || note "the kernel gives fewer than $count huge pages of $size KiB"
  done
}

set_up_huge_pages() {
  step 'reserving huge pages' reserve_huge_pages
}

BEFORE_STORAGE+=(set_up_huge_pages)
