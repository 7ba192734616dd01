#!/usr/bin/env bash
# Rewrites the generated files: the CRD's three copies, the manifest's reference, and the plain manifests of the chart.
#
#   GATEWRIGHT_BIN  a built binary to use instead of a fresh debug build
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -n ${GATEWRIGHT_BIN:-} ]] || cargo build --quiet
binary=${GATEWRIGHT_BIN:-target/debug/gatewright}

"$binary" schema --markdown >docs/manifest.md
crd=$("$binary" crd)
# Neither Helm nor Kustomize reads a file outside its own folder.
tee crds/mcpgateways.yaml charts/gatewright/files/crd.yaml >deploy/operator/crd.yaml <<<"$crd"

if ! command -v helm >/dev/null; then
  echo "generate.sh: without helm, deploy/operator/operator.yaml stays as it is; it follows only the chart" >&2
  exit
fi
manifests=$(helm template gatewright charts/gatewright --namespace gatewright --kube-version 1.34 --set crd.install=false)
{
  echo "# Generated from the chart by scripts/generate.sh."
  grep -v -e '^# Source: ' -e 'app.kubernetes.io/managed-by: Helm' -e '^$' <<<"$manifests"
} >deploy/operator/operator.yaml
