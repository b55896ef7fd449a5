# openSUSE MicroOS.

RPM_REPOSITORIES=/etc/zypp/repos.d

# The snapshot has a /var of its own, and the SELinux policy's scriptlet needs a folder there.
pkg_layer() {
  transactional-update --no-selfupdate --continue -d run sh -c \
    'mkdir -p /var/lib/rpm-state && zypper -n --gpg-auto-import-keys install --no-recommends "$@"' \
    sh "$@"
}
