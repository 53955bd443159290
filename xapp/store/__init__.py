"""What outlives the process: incidents, baselines and models."""
