extends: resnet50
model:
  init_args:
    network:
      init_args: {name: resnet152}
    pretrained: resnet152.a1_in1k
