# The bundled detector, in about two hours of one core, or one with DEVICES=2 ARGS=data.batch_size=10.
extends: default
model:
  init_args:
    # The gradients of the depthwise convolutions take a fifth of a CPU's time.
    frozen: 'backbone\.\d\.\d\.2'
data:
  init_args: {batch_size: 20, batches_per_epoch: 550, validation_limit: 500}
trainer:
  max_epochs: 4
