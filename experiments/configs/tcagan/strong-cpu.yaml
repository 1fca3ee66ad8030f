# The bundled model: the strong recipe in about 20 minutes of one core.
extends: strong
model:
  init_args:
    generator:
      init_args: {widths: [16, 24, 40, 64, 96], depth: 1}
    substitutes:
      init_args: {names: [substitute-strong-cpu]}
    substitutes_per_step: 2
    objective:
      init_args: {blur: 0, subtraction: 0}
    optimization: {lr: 2e-3}
data:
  init_args: {batch_size: 8, batches_per_epoch: 500, validation_limit: 16}
trainer:
  max_epochs: 5
