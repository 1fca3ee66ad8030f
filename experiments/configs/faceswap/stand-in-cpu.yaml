# The swapper of `faceveil verify`, in about six minutes of one core. It trains no generator.
extends: stand-in
seed_everything: 35
model:
  init_args:
    warp: 0.03
    colour_jitter: 0.05
    pair:
      init_args:
        swapper:
          init_args:
            size: 64
            coverage: 1.0
            encoder_widths: [24, 48, 96, 128]
            code: 160
            bottleneck_widths: [96, 96]
            decoder_widths: [64, 32, 16]
    optimization: {lr: 3e-3}
data:
  init_args: {batch_size: 16, batches_per_epoch: 250, validation_limit: 32, target_faces: 24}
trainer:
  max_epochs: 4
