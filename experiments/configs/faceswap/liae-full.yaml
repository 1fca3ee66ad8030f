# LIAE at DeepFaceLab's default size and options (liae-ud).
extends: liae
model:
  init_args:
    optimization: {method: adam, lr: 5e-5, weight_decay: 0, warmup: 0, cooldown: 0}
    pair:
      init_args:
        swapper:
          init_args:
            size: 128
            coverage: 1.0
            encoder_widths: [64, 128, 256, 512]
            code: 256
            bottleneck_widths: [512, 512]
            decoder_widths: [512, 256, 128]
            normalize: true
            pixel_shuffle_output: true
data:
  init_args: {batch_size: 8, batches_per_epoch: 2000}
trainer:
  max_epochs: 100
