# GANimation as published, on OpenFace's action units. Name them with ARGS="data.action_units=FILE_OR_FOLDER".
extends: ganimation-full
model:
  init_args:
    loss: {regress: true, target_noise: 0.1, condition: 160, critic_condition: 160}
data:
  class_path: datamodules.action_units.ActionUnitDataModule
  init_args:
    attributes: [AU01, AU02, AU04, AU05, AU06, AU07, AU09, AU10, AU12, AU14, AU15, AU17, AU20, AU23, AU25, AU26, AU45]
    batch_size: 25
    batches_per_epoch: 8000
    identity_range: [0.75, 1]
    validation_limit: 64
