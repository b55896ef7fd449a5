# What the distros with RPM share.

pkg_missing() {
  local package
  for package in "$@"; do
    rpm -q --quiet "$package" || rpm -q --quiet --whatprovides "$package" || echo "$package"
  done
}

pkg_repair() { :; }

# Installed kernel packages are upgraded together, so none has to be added.
pkg_kernel_followers() { :; }

# With a key, the packages must be signed and their index need not be. Without one, the distro's own
# key must have signed the packages, or for zypper the repository's key its index.
pkg_add_repository() {
  local name=$1 url=$2 key_url=$3
  write_lines "$RPM_REPOSITORIES/$name.repo" "[$name]" "name=$name" "baseurl=$url" gpgcheck=1 \
    skip_if_unavailable=1 "${key_url:+gpgkey=$key_url}" "${key_url:+repo_gpgcheck=0}"
}

pkg_drop_archives() {
  rm -f "$RPM_REPOSITORIES"/cozybake-archive*
}
