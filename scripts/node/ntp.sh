# The site's time servers, for whichever client the image has.

point_clients_at_servers() {
  local file server unit
  write_lines /etc/systemd/timesyncd.conf.d/cozybake.conf '[Time]' "NTP=${NTP_SERVERS[*]}"
  # The distro's pools are outside the site. A cloud's own server stays.
  for file in /etc/chrony{.conf,.d/*.conf,/chrony.conf,/sources.d/*.sources}; do
    [[ ! -e $file ]] || sed -i 's/^pool /#&/' "$file"
  done
  for file in /etc/chrony.conf /etc/chrony/chrony.conf; do
    [[ -e $file ]] || continue
    for server in "${NTP_SERVERS[@]}"; do
      grep -qF "server $server " "$file" || echo "server $server iburst prefer" >>"$file"
    done
  done
  for unit in chronyd chrony systemd-timesyncd; do
    if systemctl -q is-enabled "$unit" && systemctl restart "$unit"; then
      return
    fi
  done
  note 'host.ntp_servers is set, but neither chrony nor systemd-timesyncd runs'
}

use_time_servers() {
  step 'setting time servers' point_clients_at_servers
}

BEFORE_INSTALL+=(use_time_servers)
