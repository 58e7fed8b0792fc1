#!/usr/bin/env bash
# Usage: [NNODES=2 NODE_RANK=0 MASTER_ADDR=host PORT=29500] dist_train.sh CONFIG PROCESSES [train.py's arguments]
set -euo pipefail
config=${1:?give a config and the number of processes on this node}
processes=${2:?give the number of processes on this node}

exec "${PYTHON:-python}" -m torch.distributed.run \
    --nnodes="${NNODES:-1}" --node-rank="${NODE_RANK:-0}" --nproc-per-node="$processes" \
    --master-addr="${MASTER_ADDR:-127.0.0.1}" --master-port="${PORT:-29500}" \
    "$(dirname "$0")/train.py" "$config" --launcher pytorch "${@:3}"
