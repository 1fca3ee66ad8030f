# The bundled detector, in about 40 minutes of one core.
extends: default
model:
  init_args:
    network:
      init_args: {size: 128}
    # The first two stages and the depthwise convolutions take a third of a CPU's time to train.
    frozen: 'backbone\.([0-2]|\d\.\d\.2\.convolution)'
data:
  init_args: {batch_size: 12, batches_per_epoch: 700, validation_limit: 256}
trainer:
  max_epochs: 4
