"""The one reading of a training run's folder, and the one check of whether stored work may resume."""
