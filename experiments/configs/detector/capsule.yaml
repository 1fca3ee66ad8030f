# Capsule-Forensics on a frozen VGG-16 front. The published one:
# ARGS="model.network.vgg=19 model.network.size=300 model.pretrained=vgg19.tv_in1k".
extends: mesonet
model:
  init_args:
    network:
      class_path: faceveil.networks.detectors.CapsuleForensics
      init_args: {size: 96, coverage: 1.0, vgg: 16}
    pretrained: vgg16.tv_in1k
    frozen: backbone
    optimization: {lr: 2e-3}
data:
  init_args: {batches_per_epoch: 100}
