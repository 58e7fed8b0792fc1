#!/usr/bin/env bash
# pip install, with what mmpose needs first. Usage: [PYTHON=python] install.sh ".[standalone]"
set -euo pipefail
python=${PYTHON:-python}

if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    # xtcocotools has no wheel after Python 3.11, and its source no longer builds. The last wheel serves
    # anywhere, as mmpose_semi replaces its one compiled module.
    wheels=$(mktemp -d)
    trap 'rm -rf "$wheels"' EXIT
    "$python" -m pip install wheel
    "$python" -m pip download --no-deps --python-version 3.11 --platform manylinux2014_x86_64 --dest "$wheels" xtcocotools==1.14.3
    "$python" -m wheel tags --remove --python-tag py3 --abi-tag none --platform-tag any "$wheels"/*.whl
    "$python" -m pip install "$wheels"/*.whl
fi
"$python" -m pip install "$@"
