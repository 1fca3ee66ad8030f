# The bundled detector: about 80 minutes of two cores with bf16, with DEVICES=2 ARGS=data.batch_size=10.
extends: default
model:
  init_args:
    # The gradients of the depthwise convolutions take a fifth of a CPU's time.
    frozen: 'backbone\.\d\.\d\.2'
data:
  init_args: {batch_size: 20, batches_per_epoch: 750}
trainer:
  max_epochs: 6
