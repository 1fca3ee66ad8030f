# An opponent who trains the pair on protected photos; docs/evaluation.md has the steps that make these runs.
extends: opponents
channels: [direct]
victims:
  swapper: {model: faceswap-original}
  protected source: {model: pair-protected-source}
  protected target: {model: pair-protected-target}
  # These are compared with the clean pair's swap of the clean photo.
  reseeded against clean: {model: pair-reseeded, reference: faceswap-original}
  protected source against clean: {model: pair-protected-source, reference: faceswap-original}
  protected target against clean: {model: pair-protected-target, reference: faceswap-original}
