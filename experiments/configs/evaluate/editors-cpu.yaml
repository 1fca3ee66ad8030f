# Table VI for the editors of `make train-editor CONFIG=cpu`, with bundled attacks alone.
extends: editors
victims:
  StarGAN: {model: editor-cpu/stargan}
  GANimation: {model: editor-cpu/ganimation}
  SaGAN: {model: editor-cpu/sagan}
  AttGAN: {model: editor-cpu/attgan}
classifier: editor-cpu/classifier
substitute: paper
attacks:
  TCA-GAN: {model: paper}
photos: {limit: 96}
