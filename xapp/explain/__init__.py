"""The Bayesian network that names a root cause, its evidence and its sentences."""
