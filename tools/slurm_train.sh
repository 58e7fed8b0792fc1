#!/usr/bin/env bash
# Usage: [GPUS=8 GPUS_PER_NODE=8 CPUS_PER_TASK=8 SBATCH_ARGS=...] slurm_train.sh PARTITION JOB CONFIG WORK_DIR [arguments]
# Submits a job that saves when it is preempted, and goes on when it is requeued. With TASKS=N GPUS=0 it runs on CPUs.
set -euo pipefail
: "${4:?give a partition, a job name, a config and a work folder}"
gpus=${GPUS:-8}
tasks=${TASKS:-$gpus}
per_node=${GPUS_PER_NODE:-$((tasks < 8 ? tasks : 8))}
gres=$([ "$gpus" = 0 ] || echo "--gres=gpu:$per_node")
mkdir -p "$4"
log=$(realpath "$4")/slurm.log

# Slurm runs a copy of the job's script from its spool, so the path of train.py goes along as an argument.
# shellcheck disable=SC2086  # these variables hold several words
exec sbatch --partition="$1" --job-name="$2" $gres --ntasks="$tasks" --ntasks-per-node="$per_node" \
    --cpus-per-task="${CPUS_PER_TASK:-8}" --requeue --open-mode=append --output="${log//%/%%}" \
    ${SBATCH_ARGS:-} /dev/stdin "${PYTHON:-python}" "$(realpath "$(dirname "$0")")/train.py" "${@:3}" <<'JOB'
#!/usr/bin/env bash
# Only then: --resume makes mmpose drop the config's load_from.
resume=$([ ! -e "$4/last_checkpoint" ] || echo --resume=auto)
# Slurm sends SIGTERM to the tasks itself. If srun got one too, it would kill them at once, so it has its own session.
trap '' TERM
setsid --wait srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "$1" -u "$2" "$3" --work-dir="$4" --launcher=slurm $resume "${@:5}"
JOB
