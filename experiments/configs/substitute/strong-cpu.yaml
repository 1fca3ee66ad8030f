# Nine swap-like substitutes in two hours of one core. The `long` ones see five times as many faces as the others.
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
  long-original:
    seed_everything: 41
    data.init_args: {batch_size: 24, batches_per_epoch: 800, target_faces: 64}
    model.init_args: {warp: 0.025, colour_jitter: 0.12, optimization: {lr: 2.5e-3}}
    model.pair.swapper.init_args: {coverage: 0.85, bottleneck_widths: [96, 64], decoder_widths: [48, 24, 16]}
  long-liae:
    seed_everything: 42
    data.init_args: {batch_size: 32, batches_per_epoch: 1100, target_faces: 64, target_share: 0.5}
    model.init_args: {warp: 0.02, colour_jitter: 0.12, optimization: {lr: 2.5e-3}}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args:
      size: 96
      output_size: 64
      coverage: 0.95
      encoder_widths: [16, 32, 64, 96]
      code: 128
      bottleneck_widths: [64, 40]
      decoder_widths: [48, 32]
      pixel_shuffle_output: true
      normalize: true
      code_copies: 2
  long-wide:
    seed_everything: 43
    data.init_args: {batch_size: 32, batches_per_epoch: 850, target_faces: 32, target_share: 0.5}
    model.init_args: {warp: 0.025, colour_jitter: 0.05, optimization: {lr: 2.5e-3}}
    model.pair.swapper.init_args: {coverage: 1.0, bottleneck_widths: [96, 64], decoder_widths: [48, 24, 16]}
  liae:
    seed_everything: 36
    data.target_faces: 24
    model.init_args: {warp: 0.03, colour_jitter: 0.05}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: {coverage: 0.9, bottleneck_widths: [64, 48], code_copies: 2}
  original-close:
    seed_everything: 1
    data.target_faces: 32
    model.init_args: {warp: 0.03, colour_jitter: 0.15, optimization: {lr: 2e-3}}
    model.pair.swapper.coverage: 0.8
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
