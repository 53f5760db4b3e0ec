"""Training, evaluation and ablation, as the recipes and the commands run them. These modules are not public API."""
