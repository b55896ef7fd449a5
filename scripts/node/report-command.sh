# `cozybake-node report`, which is a script of its own. Tight user-data has no room for that.

USAGE+=' | report'

if [[ $1 == report ]]; then
  [[ -x $0-report ]] && exec "$0-report"
  echo 'it did not fit in user-data: see cozybake inspect --help' >&2
  exit 1
fi
