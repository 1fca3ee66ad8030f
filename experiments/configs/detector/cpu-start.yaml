# The default detector in about 40 minutes of one core: this, `cpu-protected`, then `cpu`. It needs no protection model yet.
extends: default
model:
  init_args:
    network:
      init_args: {size: 128}
    # The first two stages and the depthwise convolutions take a third of a CPU's time to train.
    frozen: 'backbone\.([0-2]|\d\.\d\.2\.convolution)'
    optimization: {lr: 8e-4, warmup: 0.02, cooldown: 0}
data:
  init_args:
    shares: {swapped: 0.42, pasted: 0.25, self_blended: 0.25, blurred: 0.08}
    swappers:
      init_args: {names: [substitute-strong-cpu]}
    protector: null
    batch_size: 12
    batches_per_epoch: 149
trainer:
  max_epochs: 10
  limit_val_batches: 0
