# The table that ends a sweep, which adds a row for each trial.
extends: controls
photos: {limit: 256}
comparisons: [raw, equal]
