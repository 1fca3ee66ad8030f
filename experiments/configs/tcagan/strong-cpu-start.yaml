# The first stage of the bundled model, in 18 minutes of one core. `strong-cpu` goes on from it.
extends: strong
model:
  init_args:
    generator:
      init_args: {widths: [16, 24, 40, 64, 96], depth: 1}
    substitutes:
      init_args: {names: [substitute-strong-cpu], count: 4} # The rest only make fakes for the detector.
    substitutes_per_step: 2
    optimization: {lr: 3e-3}
data:
  init_args: {batch_size: 8, batches_per_epoch: 500, validation_limit: 16}
trainer:
  max_epochs: 5
