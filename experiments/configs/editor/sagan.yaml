# Three small SaGANs, trained like the small StarGAN.
extends: stargan
model:
  init_args:
    editor:
      class_path: faceveil.networks.editors.SaGAN
      init_args:
        conditions: ${data.init_args.attributes}
        size: 64
        width: 16
        blocks: 3
        halvings: 2
        tapered: true
    loss: {condition: 0.8, cycle: 0, identity: 5, mask_barrier: 0.1, mask_smoothness: 2.5e-4}
data:
  init_args:
    attributes: [Smiling, Mouth_Slightly_Open, Male]
    batch_size: 48
