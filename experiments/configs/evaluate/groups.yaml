# D and visibility by skin lightness and, on CelebA's test partition, by sex and age.
extends: opponents
attacks: {none: null, fine noise: null}
photos: {limit: 1000}
channels: [direct]
