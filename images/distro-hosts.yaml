# The hosts that each distro's stock image turns to, by `os_id`. A cloud's own image may use others of that cloud.
#
#   packages    its package sources
#   mirror      the sources in a copy of the vendor's tree, each as what follows `host.package_mirror`.
#               Without this, that URL is one source itself
#   time        its time servers, if they are not those of pool.ntp.org
#   background  what its own services ask for news and updates, with the unit that does it

debian:
  packages: [deb.debian.org]
  mirror: [" {codename} main", " {codename}-updates main", "-security {codename}-security main"]
ubuntu:
  packages: [archive.ubuntu.com, security.ubuntu.com]
  mirror: [" {codename} main", " {codename}-updates main", " {codename}-security main"]
  time: ntp.ubuntu.com
  background:
    api.snapcraft.io: snapd.service
    entropy.ubuntu.com: pollinate.service
    esm.ubuntu.com: esm-cache.service
    motd.ubuntu.com: motd-news.timer
rocky:
  packages: [mirrors.rockylinux.org]
  mirror: &el ["/{major}/BaseOS/$basearch/os", "/{major}/AppStream/$basearch/os"]
almalinux: {packages: [mirrors.almalinux.org], mirror: *el}
centos:
  packages: [mirrors.centos.org]
  mirror: ["/{major}-stream/BaseOS/$basearch/os", "/{major}-stream/AppStream/$basearch/os"]
ol:
  packages: [yum.oracle.com]
  mirror: ["/OL{major}/baseos/latest/$basearch", "/OL{major}/appstream/$basearch"]
rhel: {packages: [cdn.redhat.com], mirror: [/BaseOS, /AppStream]}
opensuse-leap:
  packages: [download.opensuse.org]
  mirror: ["/distribution/leap/{version}/repo/oss", "/update/leap/{version}/oss", "/update/leap/{version}/sle"]
opensuse-tumbleweed: {packages: [download.opensuse.org], mirror: [/tumbleweed/repo/oss]}
opensuse-microos: {packages: [download.opensuse.org]}
sles: {packages: [updates.suse.com]}
fedora: {packages: [mirrors.fedoraproject.org]}
flatcar:
  packages: []
  background: {public.update.flatcar-linux.net: update-engine.service}
