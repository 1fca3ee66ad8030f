# The paper's network on the same regions without error-level analysis.
extends: paper
model:
  init_args:
    network:
      init_args: {framing: region}
