#!/bin/bash
# From the checkout, after `make install`:
#   sbatch experiments/train.sbatch --config tcagan/paper-full --data /path/to/celeba
# Give sbatch your own --nodes, --ntasks-per-node and --gpus-per-node; the last two must be equal.
#SBATCH --job-name=faceveil
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --open-mode=append

# A pre-empted job is requeued by SLURM, and one near its time limit by this trap. Either goes on from its last epoch.
trap 'scontrol requeue "$SLURM_JOB_ID"' USR1

srun .venv/bin/faceveil-lab fit --nodes "$SLURM_JOB_NUM_NODES" --devices "$SLURM_NTASKS_PER_NODE" "$@" &
wait $!
