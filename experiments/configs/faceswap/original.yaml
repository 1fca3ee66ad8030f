# A small pair of the Original design, the victim that the paper attacks.
# Name the two people with ARGS="data.source=NAME data.target=NAME".
model:
  class_path: lightning_modules.face_swap.FaceSwapTask
  init_args:
    pair:
      class_path: faceveil.networks.swap_pair.DecoderPair
      init_args:
        swapper:
          class_path: faceveil.networks.autoencoder.Autoencoder
          init_args:
            size: 64
            coverage: 0.85
            encoder_widths: [24, 48, 96, 160]
            code: 160
            bottleneck_widths: [128, 96]
            decoder_widths: [64, 32, 16]
    optimization: {method: muon, lr: 2e-3, weight_decay: 0.05, warmup: 0.02, cooldown: 0.6}
data:
  class_path: datamodules.face_swap.FaceSwapDataModule
  init_args:
    batch_size: 32
    batches_per_epoch: 1500
    validation_limit: 64
trainer:
  max_epochs: 2
  callbacks:
    - class_path: callbacks.sample_images.SampleImages
