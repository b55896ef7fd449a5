extends: families/el9
title: CentOS Stream 9
os_id: centos
drbd_loader: none
limits: ["Piraeus has no DRBD loader for this kernel, so these nodes have only local volumes"]
