# The swap-like substitutes of the strong recipe. Each is a face-swap pair between all faces and a small set of
# unrelated ones. They differ in design, size, coverage, loss, warp and that set, since variety is what transfers.
extends: faceswap/original
data:
  init_args:
    batch_size: 40
    batches_per_epoch: 1500
    limit: 12000
    identity_range: [0, 0.75]
export_precision: int8
variants:
  original64-a:
    seed_everything: 1
    data.target_faces: 32
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.03, colour_jitter: 0.15}
    model.pair.swapper.init_args: &original64
      size: 64
      encoder_widths: [24, 48, 96, 128]
      code: 160
      bottleneck_widths: [96, 96]
      decoder_widths: [64, 32, 16]
    model.pair.swapper.coverage: 0.8
  df96-a:
    seed_everything: 2
    data.target_faces: 100
    model.init_args: {l1_weight: 1, warp: 0.02, colour_jitter: 0.15}
    model.pair.swapper.init_args: &df96
      size: 96
      encoder_widths: [16, 32, 64, 96]
      code: 128
      bottleneck_widths: [48, 64]
      decoder_widths: [64, 48, 24]
      residual: true
      pixel_shuffle_output: true
    model.pair.swapper.coverage: 0.9
  liae64-a:
    seed_everything: 3
    data.target_faces: 64
    model.init_args: {l1_weight: 0, mse_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.15}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: &liae64
      size: 64
      encoder_widths: [24, 48, 96, 128]
      code: 128
      bottleneck_widths: [64, 48]
      decoder_widths: [64, 32, 16]
      residual: true
      normalize: true
      code_copies: 2
    model.pair.swapper.coverage: 1.0
  df128-a:
    seed_everything: 4
    data.target_faces: 64
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.05}
    model.pair.swapper.init_args: &df128
      size: 128
      encoder_widths: [16, 32, 48, 64]
      code: 128
      bottleneck_widths: [64, 64]
      decoder_widths: [64, 32, 16]
      residual: true
      pixel_shuffle_output: true
    model.pair.swapper.coverage: 0.85
  liae96-a:
    seed_everything: 5
    data.target_faces: 200
    model.init_args: {l1_weight: 1, warp: 0.02, colour_jitter: 0}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: &liae96
      size: 96
      encoder_widths: [16, 32, 64, 96]
      code: 96
      bottleneck_widths: [48, 48]
      decoder_widths: [64, 32, 16]
      residual: true
      code_copies: 2
    model.pair.swapper.coverage: 0.95
  dfaker64-a:
    seed_everything: 6
    data.target_faces: 64
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.05}
    model.pair.swapper.init_args: &dfaker64
      size: 64
      output_size: 128
      encoder_widths: [32, 64, 96, 128]
      code: 192
      bottleneck_widths: [64, 64]
      decoder_widths: [64, 32, 16]
      residual: true
      pixel_shuffle_output: true
    model.pair.swapper.coverage: 0.75
  original80-a:
    seed_everything: 7
    data.target_faces: 64
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.015, colour_jitter: 0}
    model.pair.swapper.init_args: &original80
      size: 80
      encoder_widths: [32, 48, 96, 128]
      kernel: 3
      code: 128
      bottleneck_widths: [64, 96]
      decoder_widths: [64, 32, 16]
    model.pair.swapper.coverage: 1.1
  liae128-a:
    seed_everything: 8
    data.target_faces: 64
    model.init_args: {l1_weight: 1, warp: 0.03, colour_jitter: 0}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: &liae128
      size: 128
      encoder_widths: [16, 32, 48, 64, 96]
      code: 192
      bottleneck_widths: [64, 48]
      decoder_widths: [64, 32, 16]
      residual: true
      normalize: true
      pixel_shuffle_output: true
      code_copies: 2
    model.pair.swapper.coverage: 1.0
  df128-b:
    seed_everything: 9
    data.target_faces: 200
    model.init_args: {l1_weight: 0, mse_weight: 1, dssim_weight: 1, warp: 0.03, colour_jitter: 0.1}
    model.pair.swapper.init_args: *df128
    model.pair.swapper.coverage: 1.0
  liae96-b:
    seed_everything: 10
    data.target_faces: 100
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.15}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: *liae96
    model.pair.swapper.coverage: 0.8
  dfaker64-b:
    seed_everything: 11
    data.target_faces: 200
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0}
    model.pair.swapper.init_args: *dfaker64
    model.pair.swapper.coverage: 0.9
  original80-b:
    seed_everything: 12
    data.target_faces: 100
    model.init_args: {l1_weight: 0, mse_weight: 1, dssim_weight: 1, warp: 0.015, colour_jitter: 0}
    model.pair.swapper.init_args: *original80
    model.pair.swapper.coverage: 0.8
  liae128-b:
    seed_everything: 13
    data.target_faces: 64
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.015, colour_jitter: 0.15}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: *liae128
    model.pair.swapper.coverage: 0.85
  original64-b:
    seed_everything: 14
    data.target_faces: 32
    model.init_args: {l1_weight: 1, warp: 0.02, colour_jitter: 0.1}
    model.pair.swapper.init_args: *original64
    model.pair.swapper.coverage: 0.95
  df96-b:
    seed_everything: 15
    data.target_faces: 48
    model.init_args: {l1_weight: 0, mse_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.05}
    model.pair.swapper.init_args: *df96
    model.pair.swapper.coverage: 1.05
  liae64-b:
    seed_everything: 16
    data.target_faces: 32
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.15}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: *liae64
    model.pair.swapper.coverage: 0.85
  original80-c:
    seed_everything: 17
    data.target_faces: 200
    model.init_args: {l1_weight: 1, warp: 0.015, colour_jitter: 0.1}
    model.pair.swapper.init_args: *original80
    model.pair.swapper.coverage: 0.95
  liae128-c:
    seed_everything: 18
    data.target_faces: 64
    model.init_args: {l1_weight: 0, mse_weight: 1, dssim_weight: 1, warp: 0.03, colour_jitter: 0}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: *liae128
    model.pair.swapper.coverage: 0.9
  original64-c:
    seed_everything: 19
    data.target_faces: 200
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0}
    model.pair.swapper.init_args: *original64
    model.pair.swapper.coverage: 0.72
  df96-c:
    seed_everything: 20
    data.target_faces: 200
    model.init_args: {l1_weight: 1, warp: 0.02, colour_jitter: 0.05}
    model.pair.swapper.init_args: *df96
    model.pair.swapper.coverage: 0.8
  liae64-c:
    seed_everything: 21
    data.target_faces: 32
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.15}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: *liae64
    model.pair.swapper.coverage: 0.9
  df128-c:
    seed_everything: 22
    data.target_faces: 200
    model.init_args: {l1_weight: 1, dssim_weight: 1, warp: 0.03, colour_jitter: 0.1}
    model.pair.swapper.init_args: *df128
    model.pair.swapper.coverage: 1.1
  liae96-c:
    seed_everything: 23
    data.target_faces: 48
    model.init_args: {l1_weight: 1, warp: 0.02, colour_jitter: 0.1}
    model.pair.class_path: faceveil.networks.swap_pair.BottleneckPair
    model.pair.swapper.init_args: *liae96
    model.pair.swapper.coverage: 1.05
  dfaker64-c:
    seed_everything: 24
    data.target_faces: 32
    model.init_args: {l1_weight: 0, mse_weight: 1, dssim_weight: 1, warp: 0.02, colour_jitter: 0.05}
    model.pair.swapper.init_args: *dfaker64
    model.pair.swapper.coverage: 1.0
