# A small GANimation on CelebA's expression attributes, trained like the small StarGAN.
extends: stargan
model:
  init_args:
    editor:
      class_path: faceveil.networks.editors.GANimation
      init_args:
        conditions: ${data.init_args.attributes}
        size: 64
        width: 24
        blocks: 4
        tapered: true
    loss: {condition: 3, cycle: 5, identity: 0, mask_barrier: 0.1}
data:
  init_args:
    attributes: [Smiling, Mouth_Slightly_Open, Arched_Eyebrows]
