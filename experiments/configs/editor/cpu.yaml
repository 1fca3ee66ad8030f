# All four editors and their classifier in a few hundred steps: a trial of the pipeline, too short to learn to edit.
extends: stargan
variants:
  classifier:
    extends: editor/classifier
    model.network.init_args: {size: 32, width: 12}
    data.attributes: [Arched_Eyebrows, Blond_Hair, Male, Mouth_Slightly_Open, Smiling]
    data.init_args: {batch_size: 32, batches_per_epoch: 600}
    trainer.max_epochs: 1
  attgan:
    extends: editor/attgan
    model.editor.width: 16
    model.init_args: &short
      critic: {width: 16, depth: 4}
      averaging: 0.95
      optimization: {lr: 3e-3, cooldown: 0.4}
      critic_optimization: {lr: 1e-3}
    data.init_args: {batch_size: 9, batches_per_epoch: 400, validation_limit: 9}
    trainer.max_epochs: 1
  stargan:
    extends: editor/stargan
    model.editor.init_args: {width: 16, blocks: 1}
    model.init_args: *short
    model.loss: {cycle: 0, identity: 30}
    data.init_args: {batch_size: 9, batches_per_epoch: 350, validation_limit: 9}
    trainer.max_epochs: 1
  sagan:
    extends: editor/sagan
    model.editor.blocks: 1
    model.init_args: *short
    model.loss: {condition: 1.5, identity: 0}
    data.init_args: {batch_size: 12, batches_per_epoch: 250, validation_limit: 9}
    trainer.max_epochs: 1
  ganimation:
    extends: editor/ganimation
    model.editor.init_args: {width: 16, blocks: 1}
    model.init_args: *short
    model.loss: {condition: 4, cycle: 0}
    data.init_args: {batch_size: 9, batches_per_epoch: 500, validation_limit: 9}
    trainer.max_epochs: 1
