# StarGAN at its authors' size and with their recipe, for a GPU.
model:
  class_path: lightning_modules.editor.EditorTask
  init_args:
    editor:
      class_path: faceveil.networks.editors.StarGAN
      init_args:
        conditions: ${data.init_args.attributes}
    critic: {width: 64, depth: 6}
    loss: {condition: 5, critic_condition: 5, cycle: 10} # The authors sum over their five attributes.
    critic_steps: 5
    optimization: {lr: 1e-4, betas: [0.5, 0.999], cooldown: 0.5}
data:
  class_path: datamodules.celeba.CelebADataModule
  init_args:
    attributes: [Black_Hair, Blond_Hair, Brown_Hair, Male, Young]
    batch_size: 16
    batches_per_epoch: 5000
    identity_range: [0.75, 1] # The people whom no substitute or generator sees.
    validation_limit: 64
trainer:
  max_epochs: 40
  callbacks:
    - class_path: callbacks.sample_images.SampleImages
