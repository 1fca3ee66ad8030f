# A benchmark's victims in one call: every design, each swapping everybody in DATA to one target.
# Name that person with ARGS="data.target=NAME".
extends: original
variants:
  original: {extends: faceswap/original, seed_everything: 201}
  dfaker: {extends: faceswap/dfaker, seed_everything: 202}
  df: {extends: faceswap/df, seed_everything: 203}
  liae: {extends: faceswap/liae, seed_everything: 204}
