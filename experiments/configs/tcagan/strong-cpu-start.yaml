# The first stage of the bundled model, in about ten minutes of one core. `strong-cpu` goes on from it.
extends: strong
model:
  init_args:
    generator:
      init_args: {widths: [16, 24, 40, 64, 96], depth: 1, epsilon: 0.03, colour: 0.3}
    substitutes:
      init_args: {names: [substitute-strong-cpu], count: 5}
    substitutes_per_step: 2
    objective:
      init_args:
        targets: {dissimilarity: 0.05, banding: 0.36, tint: 1.3}
        blur: 0
        subtraction: 0
    optimization: {lr: 3e-3, warmup: 0.0933, cooldown: 0}
data:
  init_args: {batch_size: 8, batches_per_epoch: 500, validation_limit: 16}
trainer:
  max_epochs: 3
