# A small pair of DeepFaceLab's LIAE design.
extends: df
model:
  init_args:
    pair:
      class_path: faceveil.networks.swap_pair.BottleneckPair
      init_args:
        swapper:
          class_path: faceveil.networks.autoencoder.Autoencoder
          init_args:
            size: 96
            coverage: 0.9
            encoder_widths: [24, 48, 64, 96]
            code: 128
            bottleneck_widths: [64, 64]
            decoder_widths: [64, 32, 16]
            residual: true
            code_copies: 2
