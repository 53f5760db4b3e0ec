"""The forwards that turn token ids into logits: our packed one with its kernels, and stock transformers."""
