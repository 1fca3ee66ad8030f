# EfficientNetB4Att, sized for a CPU: only the attention gate and the head learn. To train all of it on a GPU:
# ARGS="model.frozen=null model.network.size=224 model.optimization.lr=3e-4 trainer.max_epochs=100".
extends: mesonet
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.EfficientNet
      init_args: {scale: 4, size: 128, attention: true}
    pretrained: efficientnet_b4.ra2_in1k
    frozen: backbone
    optimization: {lr: 1e-2}
data:
  init_args: {batches_per_epoch: 100}
