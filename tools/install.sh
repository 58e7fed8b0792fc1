#!/usr/bin/env bash
# pip install, with what Python 3.12 needs first. Usage: [PYTHON=python] install.sh ".[standalone]"
set -euo pipefail
python=${PYTHON:-python}

if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    # xtcocotools has no wheel here, and does not declare what it needs to build.
    "$python" -m pip install "setuptools<82" wheel cython numpy
    "$python" -m pip install --no-build-isolation xtcocotools
fi
"$python" -m pip install "$@"
