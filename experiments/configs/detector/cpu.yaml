# A smaller detector that sees the face alone, and only the older kinds of fake: about 80 minutes of two cores with bf16,
# with DEVICES=2 ARGS=data.batch_size=10.
extends: default
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.EfficientNet
      init_args: {scale: 0, size: 160, coverage: 0.84, crop_size: 240, enhanced: true, padded_for: 224}
    pretrained: tf_efficientnet_b0.ns_jft_in1k
    optimization: {method: muon, lr: 4e-4, warmup: 0.03}
    # The gradients of the depthwise convolutions take a fifth of a CPU's time.
    frozen: 'backbone\.\d\.\d\.2'
data:
  init_args:
    shares: {swapped: 0.34, pasted: 0.2, self_blended: 0.16, smoothed: 0.26, blurred: 0.04, one_shot: 0, rendered: 0}
    muct_share: 0.4
    occluded_share: 0.15
    video_share: 0
    retouched_share: 0
    softened_share: 0
    coded_share: 0
    fitted_donors: false
    batch_size: 20
    batches_per_epoch: 750
trainer:
  max_epochs: 6
