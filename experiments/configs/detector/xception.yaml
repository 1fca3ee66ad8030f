# A quarter-width Xception, from scratch. The published one:
# ARGS="model.network.width=1 model.network.size=299 model.pretrained=legacy_xception.tf_in1k".
extends: mesonet
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.Xception
      init_args: {size: 128, coverage: 1.0, width: 0.25}
    optimization: {lr: 2e-3, weight_decay: 0.05}
data:
  init_args: {batches_per_epoch: 250}
