#!/bin/sh
# Install the real servers and the browser that the tests drive, where they are missing.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.tools/bin:$PATH"

missing=
for program in redis-server chromium; do
    command -v "$program" >/dev/null || missing="$missing $program"
done
if [ -n "$missing" ]; then
    command -v apt-get >/dev/null || { echo "The tests need:$missing" >&2; exit 1; }
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

if command -v helm3 >/dev/null && command -v kube-apiserver >/dev/null; then
    exit 0
elif command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$PWD/.tools" -c conda-forge 'kubernetes-helm>=4' kubernetes-server etcd
    micromamba create -q -y -p "$PWD/.tools/helm3" -c conda-forge kubernetes-helm=3.14
    ln -s ../helm3/bin/helm .tools/bin/helm3
else
    echo "Without micromamba, the tests of the Helm chart run only if helm, etcd and kube-apiserver are on PATH." >&2
fi
