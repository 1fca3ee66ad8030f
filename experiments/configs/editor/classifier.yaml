# The attribute classifier by which `make evaluate` checks that each editor edits.
model:
  class_path: lightning_modules.attribute_classifier.AttributeClassifierTask
  init_args:
    network:
      class_path: faceveil.networks.editors.AttributeClassifier
      init_args:
        attributes: ${data.init_args.attributes}
    optimization: {method: muon, lr: 3e-3, weight_decay: 0.1, warmup: 0.05, cooldown: 0.7}
data:
  class_path: datamodules.celeba.CelebADataModule
  init_args:
    # Every attribute of the packaged and the published editors.
    attributes: [Arched_Eyebrows, Bald, Bangs, Black_Hair, Blond_Hair, Brown_Hair, Bushy_Eyebrows, Eyeglasses, Male,
      Mouth_Slightly_Open, Mustache, Narrow_Eyes, No_Beard, Pale_Skin, Smiling, Young]
    batch_size: 96
    batches_per_epoch: 1000
    limit: 12000
    identity_range: [0, 0.75] # Other people than the editors'.
trainer:
  max_epochs: 2
export_precision: float16
