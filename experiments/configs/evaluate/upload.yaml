# A 12 MP photo is protected, then shrunk to 1080 px. Small data-set photos are enlarged to stand in for it.
extends: opponents
photos: {enlarge: 8, canvas: [4000, 3000], limit: 64}
channels: [direct, upload]
batch_size: 4
