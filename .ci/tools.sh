# shellcheck shell=bash
# Functions that install what the checks need, outside the checkout. Each is safe to repeat.
#
#   source .ci/tools.sh; need_python; pytest tests/suites
#
#   GATEWRIGHT_TOOLS  where tools are kept (default: ~/.cache/gatewright-tools)

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${GATEWRIGHT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gatewright-tools}
mkdir -p "$tools"

# once NAME WANTED COMMAND...: runs the command unless it last succeeded for the same WANTED.
once() {
  local stamp=$tools/$1.installed wanted=$2
  shift 2
  (
    flock 9
    [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && exit
    rm -f "$stamp"
    "$@" >&2 && printf '%s' "$wanted" >"$stamp"
  ) 9>"$stamp.lock"
}

# need_apt PACKAGE...
need_apt() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# need_conda NAME SPEC...: puts programs from conda-forge on PATH.
need_conda() {
  local name=$1
  shift
  once "$name" "$*" micromamba create -q -y -p "$tools/$name" -c conda-forge "$@"
  export PATH=$tools/$name/bin:$PATH
}

install_python_packages() {
  python3 -m venv --clear "$tools/venv" &&
    "$tools/venv/bin/pip" install -q --disable-pip-version-check -r "$project/tests/suites/requirements.txt"
}

# Puts pytest, mypy, ruff and a Python with the MCP SDK on PATH.
need_python() {
  once venv "$(<"$project/tests/suites/requirements.txt")" install_python_packages
  export PATH=$tools/venv/bin:$PATH
}

install_node_packages() {
  mkdir -p "$tools/npm" &&
    cp "$project"/tests/suites/typescript/package{,-lock}.json "$tools/npm" &&
    npm ci --prefix "$tools/npm" --ignore-scripts --no-audit --no-fund --loglevel error
}

# Puts Node 24, tsc, the conformance suite and the Inspector on PATH.
need_node() {
  need_conda node nodejs=24
  once npm "$(sha256sum <"$project/tests/suites/typescript/package-lock.json")" install_node_packages
  ln -sfn "$tools/npm/node_modules" "$project/tests/suites/typescript/node_modules"
  export PATH=$tools/npm/node_modules/.bin:$PATH
}

# Sets CHROMIUM to a browser for Playwright to drive.
need_chromium() {
  command -v chromium >/dev/null || need_apt chromium
  CHROMIUM=$(command -v chromium)
  export CHROMIUM
}

# Installs Gitea where scripts/gitea.sh finds it.
need_gitea() {
  need_conda gitea gitea=1.25.5
  export GITEA_TEST_BIN=$tools/gitea/bin/gitea
}

# Starts a Gitea that ends with the calling script, and exports its settings.
start_gitea() {
  local settings
  need_gitea
  GITEA_TEST_DIR=$(mktemp -d)
  GITEA_TEST_PORT=$(free_port)
  export GITEA_TEST_DIR GITEA_TEST_PORT
  trap '"$project/scripts/gitea.sh" down; rm -rf "$GITEA_TEST_DIR"' EXIT
  settings=$("$project/scripts/gitea.sh" up)
  eval "$settings"
}

# Sets GATEWRIGHT_BIN to the binary under test: the one that it names already, or else a debug build.
need_binary() {
  [[ -n ${GATEWRIGHT_BIN:-} ]] || cargo build --locked --manifest-path "$project/Cargo.toml"
  GATEWRIGHT_BIN=$(realpath -e "${GATEWRIGHT_BIN:-$project/target/debug/gatewright}")
  export GATEWRIGHT_BIN
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
