# AttGAN at its authors' size and with their recipe, for a GPU. The rate falls linearly where they cut it tenfold.
extends: stargan-full
model:
  init_args:
    editor:
      class_path: faceveil.networks.editors.AttGAN
      init_args:
        conditions: ${data.init_args.attributes}
    critic: {depth: 5, hidden: 1024}
    loss: {condition: 10, critic_condition: 1, cycle: 0, identity: 100}
    optimization: {lr: 2e-4}
data:
  init_args:
    attributes: [Bald, Bangs, Black_Hair, Blond_Hair, Brown_Hair, Bushy_Eyebrows, Eyeglasses, Male,
      Mouth_Slightly_Open, Mustache, No_Beard, Pale_Skin, Young]
    batch_size: 32
trainer:
  max_epochs: 200
