# An opponent who trains the pair on protected photos; docs/evaluation.md has the steps that make these runs.
# Every output is compared with the clean pair's swap of the clean photo.
extends: opponents
channels: [direct]
victims:
  swapper: {model: faceswap-original}
  another seed: {model: pair-reseeded, reference: faceswap-original}
  protected source side: {model: pair-protected-source, reference: faceswap-original}
  protected target side: {model: pair-protected-target, reference: faceswap-original}
