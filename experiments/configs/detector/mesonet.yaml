# Meso4, from scratch. Like the other detectors of table V, it learns from the default detector's simulated fakes.
extends: default
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.MesoNet
      init_args: {size: 128, coverage: 1.0}
    pretrained: null
    optimization: {lr: 3e-3, weight_decay: 0.01}
    false_alarms: 1 # Calibrated for equal classes, since table V gives accuracy.
data:
  init_args: {batch_size: 32, batches_per_epoch: 500, validation_limit: 256}
trainer:
  max_epochs: 2
