# GANimation at its authors' size and with their recipe, for a GPU, on CelebA's expression attributes.
extends: stargan-full
model:
  init_args:
    editor:
      class_path: faceveil.networks.editors.GANimation
      init_args:
        conditions: ${data.init_args.attributes}
    loss: {condition: 4, critic_condition: 4, mask_keep: 0.1, mask_smoothness: 2.5e-4}
    optimization: {cooldown: 0.33}
data:
  init_args:
    attributes: [Smiling, Mouth_Slightly_Open, Arched_Eyebrows, Narrow_Eyes]
    batch_size: 25
    batches_per_epoch: 8000
trainer:
  max_epochs: 30
