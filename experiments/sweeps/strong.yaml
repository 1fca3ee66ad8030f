# What helps the strong recipe: short trials that each change one thing.
name: strong
method: grid
metric: {name: val/protected/disruption, goal: maximize}
program: faceveil-lab
command: ["${env}", "${program}", sweep, --parameters, "${args_json}"]
parameters:
  config: {value: tcagan/strong}
  trainer.max_epochs: {value: 1}
  data.batches_per_epoch: {value: 800}
  row:
    values:
      - {label: whole recipe}
      - {label: 3 substitutes, model.substitutes.count: 3}
      - {label: some colour, model.generator.colour: 0.3, model.objective.targets.tint: 1.3}
      - {label: half resolution, model.generator.full_resolution: false}
      - {label: no opponents, model.objective.blur: 0, model.objective.subtraction: 0}
      - label: cycle and critics
        model.cycle: unidirectional
        model.critic: {class_path: faceveil.networks.critic.Critic}
