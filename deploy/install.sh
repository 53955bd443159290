#!/bin/sh
# The last step of the image's build stages: install the package and compile its hot loops.
set -eu
pip install --no-cache-dir --no-deps .
pip uninstall --yes pip
# numba's cache is tied to the sources' times, of which an image layer keeps only whole seconds.
find /opt/jamwatch/lib/*/site-packages/xapp -name '*.py' -exec touch -d "@$(date +%s)" {} +
cd /
python -m compileall -q -f /opt/jamwatch/lib/*/site-packages/xapp
NUMBA_CACHE_DIR=/opt/jamwatch/numba jamwatch demo
chmod -R a+rX /opt/jamwatch/numba
