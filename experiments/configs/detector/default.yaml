# The default detector, sized for a GPU. It sees no real DeepFake; `make weights` also passes MUCT as data.muct.
model:
  class_path: lightning_modules.detector.DetectorTask
  init_args:
    network:
      class_path: faceveil.networks.detectors.EfficientNet
      init_args: {scale: 1, size: 224, coverage: 1.2, crop_size: 240, enhanced: true, padded_for: 240}
    pretrained: tf_efficientnet_b1.ns_jft_in1k
    fixed_statistics: true
    optimization: {method: muon, lr: 4e-4, weight_decay: 0.05, warmup: 0.04, cooldown: 0.7}
    false_alarms: 0.005
data:
  class_path: datamodules.simulated_fakes.SimulatedFakesDataModule
  init_args:
    shares: {swapped: 0.24, pasted: 0.1, self_blended: 0.13, smoothed: 0.16, blurred: 0.01, one_shot: 0.18, rendered: 0.18}
    swappers:
      class_path: experiments.runs.load_substitutes
      init_args:
        names: [substitutes]
    protector: strong
    muct_share: 0.34
    occluded_share: 0.12
    video_share: 0.5
    retouched_share: 0.2
    softened_share: 0.12
    coded_share: 0.5
    fitted_donors: true
    crop_size: 240
    cache_quality: 98 # Grain is evidence.
    batch_size: 64
    batches_per_epoch: 1000
    limit: 24000
    identity_range: [0, 0.75]
    validation_limit: 1024
trainer:
  max_epochs: 4
  callbacks:
    - class_path: callbacks.detector_plots.DetectorPlots
    - class_path: callbacks.sample_images.SampleImages
    - class_path: callbacks.video_calibration.VideoCalibration
export_precision: float16
