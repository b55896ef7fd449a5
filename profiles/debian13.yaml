extends: families/debian
title: Debian 13
os_version: "13"
drbd_loader: trixie
tested:
  level: booted
  detail: Booted in containers, without its own kernel; k3s and Cozystack were stand-ins
