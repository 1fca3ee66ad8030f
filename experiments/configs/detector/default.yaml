# The default detector at the size for a GPU; `cpu` made the bundled one.
# It sees no real DeepFake; `make weights` also passes MUCT as data.muct.
model:
  class_path: lightning_modules.detector.DetectorTask
  init_args:
    network:
      class_path: faceveil.networks.detectors.EfficientNet
      init_args: {scale: 0, size: 160, coverage: 0.84, crop_size: 240, enhanced: true, padded_for: 224}
    pretrained: tf_efficientnet_b0.ns_jft_in1k
    fixed_statistics: true
    optimization: {method: muon, lr: 4e-4, weight_decay: 0.05, warmup: 0.03, cooldown: 0.7}
    false_alarms: 0.005
data:
  class_path: datamodules.simulated_fakes.SimulatedFakesDataModule
  init_args:
    shares: {swapped: 0.34, pasted: 0.2, self_blended: 0.16, smoothed: 0.26, blurred: 0.04}
    swappers:
      class_path: experiments.runs.load_substitutes
      init_args:
        names: [substitutes]
    protector: strong
    muct_share: 0.4
    occluded_share: 0.15
    crop_size: 240
    cache_quality: 98 # Grain is evidence.
    batch_size: 64
    batches_per_epoch: 500
    limit: 24000
    identity_range: [0, 0.75]
    validation_limit: 1024
trainer:
  max_epochs: 12
  callbacks:
    - class_path: callbacks.detector_plots.DetectorPlots
    - class_path: callbacks.sample_images.SampleImages
export_precision: float16
