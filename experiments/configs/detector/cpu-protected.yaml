# Goes on from `cpu-start` with protected faces in both classes, and cools down.
extends: cpu-start
model:
  init_args:
    network:
      class_path: experiments.detection.sources.trained_detector
      init_args: {run: detector-cpu-start}
    pretrained: null
    optimization: {warmup: 0.02, cooldown: 0.98}
data:
  init_args: {protector: strong, batches_per_epoch: 820}
trainer:
  max_epochs: 1
  limit_val_batches: 1.0
seed_everything: 1
