"""The mathematics of the classifiers: what they read, how each part scores, and the blend."""
