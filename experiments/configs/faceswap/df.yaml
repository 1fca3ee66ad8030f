# A small pair of DeepFaceLab's DF design.
extends: original
model:
  init_args:
    l1_weight: 0
    mse_weight: 10
    dssim_weight: 10
    pair:
      init_args:
        swapper:
          init_args:
            size: 128
            coverage: 1.0
            encoder_widths: [16, 32, 64, 96]
            code: 128
            bottleneck_widths: [48, 64]
            residual: true
