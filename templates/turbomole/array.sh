#!/bin/sh
#SBATCH --job-name=nhc
#SBATCH --array=1-{{ tasks }}
#SBATCH --time=24:00:00
#SBATCH --mem=4G
# Submit with `sbatch array.sh`, and again after a failure or a time limit: only unfinished jobs run.
# Options before its name override those above. Load your modules here.

# Submitted from elsewhere, this goes to the folder that it was written in.
[ -f nhc_ligands.csv ] && [ -f conformers.txt ] || cd {{ folder }} || exit 2

tasks={{ tasks }}
conformers=$(awk -v task="${SLURM_ARRAY_TASK_ID:?submit this with sbatch}" -v tasks=$tasks \
    '(NR - 1) % tasks + 1 == task' conformers.txt)
[ -z "$conformers" ] || exec sh run.sh $conformers
