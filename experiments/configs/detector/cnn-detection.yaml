# CNNDetection's ResNet-50, which sees the crop's pixels without resizing. Sized for a CPU: only the head learns.
# To train all of it on a GPU: ARGS="model.frozen=null model.optimization.lr=1e-4 trainer.max_epochs=100".
extends: efficientnet-b4-att
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.Backbone
      init_args: {name: resnet50, size: 128, standardize: true}
    pretrained: resnet50.a1_in1k
    optimization: {lr: 2e-3}
data:
  init_args: {batches_per_epoch: 125}
