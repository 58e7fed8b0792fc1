#!/usr/bin/env bash
# Usage: [GPUS=8 GPUS_PER_NODE=8 CPUS_PER_TASK=8 SRUN_ARGS=...] slurm_train.sh PARTITION JOB CONFIG WORK_DIR [arguments]
# It resumes from a checkpoint in WORK_DIR, so a requeued job goes on where it stopped.
set -euo pipefail
: "${4:?give a partition, a job name, a config and a work folder}"
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
# Only then: --resume makes mmpose drop the config's load_from.
resume=$([ ! -e "$4/last_checkpoint" ] || echo --resume=auto)

# shellcheck disable=SC2086  # SRUN_ARGS holds several words
exec srun --partition="$1" --job-name="$2" --gres="gpu:$per_node" --ntasks="$gpus" --ntasks-per-node="$per_node" \
    --cpus-per-task="${CPUS_PER_TASK:-8}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    "${PYTHON:-python}" -u "$(dirname "$0")/train.py" "$3" --work-dir="$4" --launcher=slurm $resume "${@:5}"
