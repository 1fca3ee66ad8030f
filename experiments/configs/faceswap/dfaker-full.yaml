# DFaker at faceswap's size.
extends: original-full
model:
  init_args:
    l1_weight: 0
    mse_weight: 1
    dssim_weight: 1
    pair:
      init_args:
        swapper:
          init_args:
            output_size: 128
            decoder_widths: [512, 256, 128, 64]
            residual: true
data:
  init_args: {batch_size: 16}
