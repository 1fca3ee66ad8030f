# The swapper of `faceveil verify`, in about five minutes of one core. It trains no generator.
extends: original-cpu
seed_everything: 32
model:
  init_args:
    dssim_weight: 1
    pair:
      class_path: faceveil.networks.swap_pair.BottleneckPair
      init_args:
        swapper:
          class_path: faceveil.networks.autoencoder.Autoencoder
          init_args:
            coverage: 0.9
            encoder_widths: [16, 32, 64, 96]
            code: 128
            bottleneck_widths: [64, 64]
            decoder_widths: [32, 16]
            pixel_shuffle_output: true
            code_copies: 2
data:
  init_args:
    limit: 12000
    identity_range: [0, 0.75]
export_precision: int8
