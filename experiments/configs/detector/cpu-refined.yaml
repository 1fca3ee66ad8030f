# The bundled detector: `cpu` trained on with `default`'s faces and fakes. With DEVICES=2 ARGS=data.batch_size=12 it takes
# two hours of two cores.
extends: default
start_from: detector-cpu
model:
  init_args:
    network:
      init_args: {scale: 0, size: 192, coverage: 1.1, padded_for: 224}
    pretrained: tf_efficientnet_b0.ns_jft_in1k
    # The first stages and the depthwise convolutions would take most of a CPU's time.
    frozen: 'backbone\.[012]|backbone\.\d\.\d\.2'
    optimization: {lr: 3e-4, warmup: 0.02, cooldown: 0.8}
    false_alarms: 0.003
data:
  init_args: {batch_size: 24, batches_per_epoch: 520, limit: 8000, held_out_draws: 4, validation_limit: 1600}
trainer:
  max_epochs: 6
