# The paper's comparison on RGB, sized for a CPU: only the head learns, from cached features of one fixed draw.
# To train all of it on a GPU: ARGS="model.frozen=null data.fresh=true model.optimization.lr=1e-4".
extends: paper
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.Backbone
      init_args: {name: resnet50, framing: region, standardize: true}
    pretrained: resnet50.a1_in1k
    frozen: backbone
    optimization: {lr: 2e-3, weight_decay: 0.1}
data:
  init_args: {fresh: false}
