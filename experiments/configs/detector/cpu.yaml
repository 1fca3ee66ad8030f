# The bundled detector: goes on from `cpu-protected` with its batch norms fixed, then calibrates.
extends: cpu-protected
model:
  init_args:
    network:
      init_args: {run: detector-cpu-protected}
    fixed_statistics: true
    false_alarms: 0.01
    optimization: {lr: 2.5e-4, warmup: 0.06, cooldown: 0.8}
seed_everything: 2
data:
  init_args: {batches_per_epoch: 306}
