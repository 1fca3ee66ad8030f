# Table VI's attacks against Stable Diffusion's autoencoder. It needs the `diffusion` extra, and downloads 335 MB once.
extends: editors
victims:
  StarGAN: null
  GANimation: null
  SaGAN: null
  AttGAN: null
  autoencoder:
    python: "faceveil.editor_victims:diffusion_autoencoder"
    arguments: {name: stabilityai/sd-vae-ft-mse, side: 256}
  copy: {size: 256, coverage: 1.0}
classifier: null
photos: {limit: 64}
