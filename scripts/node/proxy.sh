# The proxy that the engine is given, for everything that this program runs. Only root can read it.

if [[ -r /etc/systemd/system/$ENGINE_UNIT.env ]]; then
  # shellcheck source=/dev/null
  . "/etc/systemd/system/$ENGINE_UNIT.env"
fi
export http_proxy=$HTTP_PROXY https_proxy=$HTTPS_PROXY no_proxy=$NO_PROXY
