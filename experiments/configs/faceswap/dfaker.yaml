# A small DFaker pair: 64 px in, 128 px out, with residual blocks.
extends: original
model:
  init_args:
    dssim_weight: 1
    pair:
      init_args:
        swapper:
          init_args:
            output_size: 128
            decoder_widths: [64, 48, 32, 16]
            residual: true
