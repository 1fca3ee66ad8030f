extends: resnet50
model:
  init_args:
    network:
      init_args: {name: resnet101}
    pretrained: resnet101.a1_in1k
