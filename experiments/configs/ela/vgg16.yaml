extends: resnet50
model:
  init_args:
    network:
      init_args: {name: vgg16}
    pretrained: vgg16.tv_in1k
