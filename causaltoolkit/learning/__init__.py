"""Simulators, training and model files for the learned methods."""
