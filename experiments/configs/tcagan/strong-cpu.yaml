# The strong recipe within about two hours of a laptop's cores, from the bundled substitutes. It protects less.
extends: strong
model:
  init_args:
    generator:
      init_args: {widths: [16, 32, 48, 64], depth: 1}
    substitutes:
      init_args: {names: [substitutes]}
    substitutes_per_step: 2
data:
  init_args: {batch_size: 16, batches_per_epoch: 250, limit: 8000, validation_limit: 32}
trainer:
  max_epochs: 12
