#!/bin/sh
# numba reads a cache only from a folder that it could write to.
set -eu
mkdir -p "$NUMBA_CACHE_DIR"
cp -R /opt/jamwatch/numba/. "$NUMBA_CACHE_DIR"
exec jamwatch "$@"
