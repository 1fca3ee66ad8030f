# SaGAN at its published size and with its recipe, for a GPU: four models, 16 faces each, and one critic for all.
extends: stargan-full
model:
  init_args:
    editor:
      class_path: faceveil.networks.editors.SaGAN
      init_args:
        conditions: ${data.init_args.attributes}
    critic: {width: 32, slope: 0.2}
    loss: {targets: opposite, condition: 1, critic_condition: 1, cycle: 20, identity: 100}
    critic_steps: 3
    optimization: {lr: 2e-4, cooldown: 0}
data:
  init_args:
    attributes: [Eyeglasses, Mouth_Slightly_Open, No_Beard, Smiling]
    batch_size: 64
    batches_per_epoch: 2500
trainer:
  max_epochs: 25
