# What every comparison starts from: no perturbation, and two kinds of noise.
victims:
  swapper: {model: faceswap-original}
attacks:
  none: {class_path: faceveil.attacks.noise.NoPerturbation}
  fine noise: {class_path: faceveil.attacks.noise.FineNoise}
  smooth noise: {class_path: faceveil.attacks.noise.SmoothNoise}
