# Fedora CoreOS.

RPM_REPOSITORIES=/etc/yum.repos.d

pkg_layer() {
  rpm-ostree install -y --idempotent --allow-inactive "$@"
}
