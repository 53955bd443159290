#!/bin/sh
# The last step of the image's build stages: install the package and compile its hot loops.
set -eu
pip install --no-cache-dir --no-deps .
pip uninstall --yes pip
cd /opt/jamwatch/lib/*/site-packages
find pandas pyarrow scipy sklearn statsmodels -type d -name tests -prune -exec rm -r {} +
rm -r pyarrow/include
# numba's cache is tied to the sources' times, of which an image layer keeps only whole seconds.
find xapp -name '*.py' -exec touch -d "@$(date +%s)" {} +
python -m compileall -q -f xapp
cd /
NUMBA_CACHE_DIR=/opt/jamwatch/numba jamwatch demo
chmod -R a+rX /opt/jamwatch/numba
