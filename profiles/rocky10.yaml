extends: families/el10
title: Rocky Linux 10
os_id: rocky
archives:
  - "https://dl.rockylinux.org/vault/rocky/{release}/BaseOS/$basearch/os"
  - "https://dl.rockylinux.org/vault/rocky/{release}/AppStream/$basearch/os"
tested:
  level: stand-ins
  detail: The install and host stages ran on Debian, with dnf and empty packages; Rocky was not booted. Its SELinux steps were read against the policy's source, and ran only under Debian's policy; the key of rpm.rancher.io was not tried with EL10's rpm
