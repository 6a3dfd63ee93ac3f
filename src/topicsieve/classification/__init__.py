"""The mathematics of the classifiers: labels, features, the ensemble, and its calibration."""
