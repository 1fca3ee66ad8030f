# The swapper of `faceveil verify`. It has its own layers, seed and target set, and trains no generator.
extends: original
seed_everything: 100
model:
  init_args:
    dssim_weight: 1
    pair:
      init_args:
        swapper:
          init_args:
            size: 96
            coverage: 0.92
            encoder_widths: [24, 40, 72, 104]
            code: 112
            bottleneck_widths: [56, 80]
            decoder_widths: [56, 32, 16]
data:
  init_args:
    batch_size: 40
    target_faces: 80
    limit: 12000
    identity_range: [0, 0.75]
export_precision: int8
