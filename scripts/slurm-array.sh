#!/bin/sh
# Usage: sbatch --array=0-15 scripts/slurm-array.sh OUT [FUZZ OPTION]...
#
# Runs one shard of a campaign in each task of a job array, into OUT/shard-N. The tasks must be
# numbered in steps of one. A task that is requeued resumes. Merge them with
# `wavecheck report OUT/shard-* --out OUT/merged`.
#SBATCH --job-name=wavecheck
#SBATCH --requeue
set -eu
out=$1
shift
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))
# All tasks share the array's id, so it seeds a campaign that is new each night.
case " $* " in
  *" --seed"*) ;;
  *) set -- --seed "$SLURM_ARRAY_JOB_ID" "$@" ;;
esac
exec "${WAVECHECK:-wavecheck}" fuzz --shard "$shard/$SLURM_ARRAY_TASK_COUNT" \
  --jobs "$SLURM_CPUS_ON_NODE" --out "$out/shard-$shard" "$@"
