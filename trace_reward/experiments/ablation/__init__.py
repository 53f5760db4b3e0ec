"""Trainings and evaluations of several reward mixes over several seeds, and their comparison."""
