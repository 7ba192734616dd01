#!/usr/bin/env bash
# Debian's PostgreSQL for tests, on loopback and with no password.
#
#   postgres.sh up     start an empty server, and print its URL for `eval`
#   postgres.sh down   stop it and remove its data
#
#   POSTGRES_TEST_DIR   its data (default: ${TMPDIR:-/tmp}/gatewright-postgres)
#   POSTGRES_TEST_PORT  port (default: 18432)
set -euo pipefail

dir=$(realpath -m "${POSTGRES_TEST_DIR:-${TMPDIR:-/tmp}/gatewright-postgres}")
port=${POSTGRES_TEST_PORT:-18432}
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

# PostgreSQL refuses to run as root.
as_owner() {
  if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

case ${1:-} in
  up)
    mkdir -p "$dir"
    ((EUID != 0)) || chown postgres "$dir"
    as_owner "$bin/initdb" --no-sync --auth=trust --username=tester --encoding=UTF8 --locale=C "$dir/data" >/dev/null
    as_owner "$bin/pg_ctl" start --silent --wait -D "$dir/data" -l "$dir/data/log" \
      -o "-h 127.0.0.1 -p $port -k '' -c max_connections=400" >&2
    echo "export GATEWRIGHT_TEST_POSTGRES=postgres://tester@127.0.0.1:$port"
    ;;
  down)
    [[ ! -f $dir/data/postmaster.pid ]] || as_owner "$bin/pg_ctl" stop --silent --mode=immediate -D "$dir/data"
    rm -rf "$dir/data"
    [[ ! -d $dir ]] || rmdir "$dir"
    ;;
  *)
    echo "usage: postgres.sh up|down" >&2
    exit 1
    ;;
esac
