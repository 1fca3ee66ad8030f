# The bundled model: `strong-cpu-start` cooled down in grey, on one more substitute, in five minutes of one core.
extends: strong-cpu-start
seed_everything: 1
model:
  init_args:
    generator:
      class_path: experiments.runs.load_generator
      init_args: {name: tcagan-strong-cpu-start, epsilon: 0.0313, colour: 0}
    substitutes:
      init_args: {count: null}
    objective:
      init_args:
        targets: {banding: 0.37}
    optimization: {lr: 1.5e-3, warmup: 0.05, cooldown: 0.9}
data:
  init_args: {batches_per_epoch: 600}
trainer:
  max_epochs: 1
