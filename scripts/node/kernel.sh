# Modules, sysctls, swap and BPF.

# The user's own come last, and win.
SYSCTLS=(
  fs.inotify.max_user_watches=524288
  fs.inotify.max_user_instances=8192
  fs.inotify.max_queued_events=65536
  fs.file-max=2097152
  fs.aio-max-nr=1048576
  vm.swappiness=1
  net.ipv4.ip_forward=1
  net.ipv4.conf.all.forwarding=1
  net.ipv6.conf.all.forwarding=1
  net.bridge.bridge-nf-call-iptables=1
  net.bridge.bridge-nf-call-ip6tables=1
  net.ipv4.neigh.default.gc_thresh1=4096
  net.ipv4.neigh.default.gc_thresh2=8192
  net.ipv4.neigh.default.gc_thresh3=16384
  "${EXTRA_SYSCTLS[@]}"
)

load_module() {
  local module=$1
  [[ -d /sys/module/${module//-/_} ]] || modprobe "$module"
}

# Only what loaded is listed for the next boot, or systemd-modules-load would fail.
load_modules() {
  local module vendor loaded=("${MODULES[@]}")
  for module in "${MODULES[@]}"; do
    load_module "$module" ||
      die "kernel $KERNEL cannot load $module" 'install its extra modules package'
  done
  for module in "${OPTIONAL_MODULES[@]}"; do
    # On x86 the module is kvm_intel or kvm_amd.
    if [[ $module == kvm ]]; then
      vendor=$(grep -om1 'Intel\|AMD' /proc/cpuinfo | head -n1) || :
      module+=${vendor:+_${vendor,,}}
    fi
    if load_module "$module"; then
      loaded+=("$module")
    elif [[ $module == kvm* ]]; then
      note 'KVM does not load: no virtual machines here'
    fi
  done
  write_lines /etc/modules-load.d/cozystack.conf "${loaded[@]}"
}

apply_sysctls() {
  local setting
  # With forwarding on, the kernel ignores router advertisements unless told otherwise.
  for setting in /proc/sys/net/ipv6/conf/e*/accept_ra; do
    if grep -qsx 1 "$setting"; then
      sysctl -qw "${setting#/proc/sys/}=2"
    fi
  done
  write_lines /etc/sysctl.d/99-cozystack.conf "${SYSCTLS[@]}"
  # This fails if the kernel refuses any of them.
  sysctl -qp /etc/sysctl.d/99-cozystack.conf
}

prepare_kernel() {
  swapoff -a
  if [[ $(swapon --noheadings) ]]; then
    die 'swap is still on'
  fi
  mountpoint -q /sys/fs/bpf || mount -t bpf bpf /sys/fs/bpf
}
