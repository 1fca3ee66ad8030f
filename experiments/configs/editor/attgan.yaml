# A small AttGAN, trained like the small StarGAN.
extends: stargan
model:
  init_args:
    editor:
      class_path: faceveil.networks.editors.AttGAN
      init_args:
        conditions: ${data.init_args.attributes}
        size: 64
        width: 24
        depth: 4
        shortcuts: 2
    loss: {cycle: 0, identity: 30}
