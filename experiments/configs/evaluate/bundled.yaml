# The paper's comparison on the bundled models alone, so that nothing needs training first.
extends: paper
substitute: paper
victims:
  swapper: {model: stand-in}
attacks:
  TCA-GAN: {model: paper}
  TCA-GAN without PRM: {model: paper}
