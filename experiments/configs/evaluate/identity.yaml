# How far dlib's face embedding moves, for the photo and for its swap. It needs the `identity` extra.
extends: opponents
channels: [direct]
metrics: [identity]
