# A small StarGAN, with a recipe meant for a run of a few thousand steps (docs/editors.md).
extends: stargan-full
model:
  init_args:
    editor:
      init_args: {size: 64, width: 24, blocks: 4, tapered: true}
    critic: {width: 24, depth: 5, slope: 0.2}
    loss: {projection: true, penalty: 0.3, condition: 2, critic_condition: 3, cycle: 10, identity: 10}
    critic_steps: 1
    averaging: 0.99
    optimization: {method: muon, lr: 1.5e-3, betas: [0.5, 0.99], warmup: 0.01, cooldown: 0.6}
    critic_optimization: {lr: 7e-4, betas: [0.5, 0.99], cooldown: 0.3}
data:
  init_args:
    attributes: [Blond_Hair, Male, Smiling]
    batch_size: 36
    batches_per_epoch: 1000
    limit: 5000
trainer:
  max_epochs: 5
export_precision: float16
