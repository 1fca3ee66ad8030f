# The Original model at faceswap's size, 76 M weights in the swap path, with its 2017 recipe.
extends: original
model:
  init_args:
    optimization: {method: adam, lr: 5e-5, betas: [0.5, 0.999], weight_decay: 0, warmup: 0, cooldown: 0}
    pair:
      init_args:
        swapper:
          init_args:
            coverage: 0.95 # faceswap's legacy crop.
            encoder_widths: [128, 256, 512, 1024]
            code: 1024
            bottleneck_widths: [1024, 512]
            decoder_widths: [256, 128, 64]
data:
  init_args: {batch_size: 64, batches_per_epoch: 2000}
trainer:
  max_epochs: 100
