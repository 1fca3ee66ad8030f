# The bundled model: `strong-cpu-start` refined on the three long-trained substitutes, in 14 minutes of one core.
extends: strong-cpu-start
seed_everything: 1
model:
  init_args:
    generator:
      class_path: experiments.runs.load_generator
      init_args: {name: tcagan-strong-cpu-start}
    substitutes:
      init_args: {count: 3}
    substitutes_per_step: 3
    objective:
      init_args:
        targets: {banding: 0.375}
        blur: 2
    optimization: {lr: 1.5e-3, warmup: 0.03, cooldown: 0.95}
data:
  init_args: {batches_per_epoch: 400}
trainer:
  max_epochs: 4
