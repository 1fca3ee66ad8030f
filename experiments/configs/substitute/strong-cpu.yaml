# Six swap-like substitutes in about 40 minutes of one core. The last two have deeper decoders.
extends: strong
model:
  init_args:
    dssim_weight: 1
    pair:
      init_args:
        swapper:
          init_args: {encoder_widths: [24, 48, 96, 128], bottleneck_widths: [96, 96]}
    optimization: {lr: 3e-3}
data:
  init_args: {batch_size: 16, batches_per_epoch: 250, validation_limit: 32}
trainer:
  max_epochs: 4
variants:
  light-wide: &light
    seed_everything: 31
    data.batches_per_epoch: 500
    trainer.max_epochs: 3
    model.pair.swapper.init_args:
      encoder_widths: [16, 32, 64, 96]
      code: 128
      bottleneck_widths: [64, 64]
      decoder_widths: [32, 16]
      pixel_shuffle_output: true
    model.pair.swapper.coverage: 1.0
  light-liae:
    <<: *light
    seed_everything: 32
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.code_copies: 2
    model.pair.swapper.coverage: 0.9
  light-close:
    <<: *light
    seed_everything: 33
    model.pair.swapper.coverage: 0.8
  light-96:
    <<: *light
    seed_everything: 34
    model.pair.swapper.coverage: 0.95
    model.pair.swapper.size: 96
    model.pair.swapper.encoder_widths: [16, 32, 48, 64]
    model.pair.swapper.bottleneck_widths: [32, 48]
  original-close:
    seed_everything: 1
    data.target_faces: 32
    model.init_args: {warp: 0.03, colour_jitter: 0.15, optimization: {lr: 2e-3}}
    model.pair.swapper.coverage: 0.8
  liae:
    seed_everything: 36
    data.target_faces: 24
    model.init_args: {warp: 0.03, colour_jitter: 0.05}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: {coverage: 0.9, bottleneck_widths: [64, 48], code_copies: 2}
