#!/usr/bin/env bash
# Runs a command beside a fresh Kubernetes node that holds the image localhost/gatewright:test and
# reaches a real Gitea. Needs root. Everything is stopped afterwards.
#
#   GATEWRIGHT_BIN            the static binary to put in the image
#   GATEWRIGHT_IMAGE_ARCHIVE  a docker-archive of that name to use instead, for a binary that is not static
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

need_binary
need_python
need_gitea
export CLUSTER_DIR=${CLUSTER_DIR:-$tools/cluster}
scripts/cluster.sh install >&2

scratch=$(mktemp -d)
export GITEA_TEST_DIR=$scratch/gitea GITEA_TEST_ADDR=10.244.0.1
if [[ -z ${GATEWRIGHT_IMAGE_ARCHIVE:-} ]]; then
  if [[ $(ldd "$GATEWRIGHT_BIN" 2>&1) == *'=>'* ]]; then
    echo "$GATEWRIGHT_BIN is not static; docs/kubernetes.md says how to build one that is" >&2
    rmdir "$scratch"
    exit 1
  fi
  export GATEWRIGHT_IMAGE_ARCHIVE=$scratch/image.tar
  mkdir "$scratch/binary"
  cp "$GATEWRIGHT_BIN" "$scratch/binary/gatewright"
  buildah --storage-driver vfs --root "$scratch/store" --runroot "$scratch/run" build --quiet --isolation chroot \
    --build-context "binary=$scratch/binary" \
    --tag "docker-archive:$GATEWRIGHT_IMAGE_ARCHIVE:localhost/gatewright:test" . >&2
fi

trap 'scripts/gitea.sh down; scripts/cluster.sh down; rm -rf "$scratch"' EXIT
scripts/cluster.sh down
scripts/cluster.sh up >&2
scripts/cluster.sh load "$GATEWRIGHT_IMAGE_ARCHIVE" >&2
settings=$(scripts/cluster.sh exec scripts/gitea.sh up)
eval "$settings"
scripts/cluster.sh exec "$@"
