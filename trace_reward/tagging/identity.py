"""What a tagger contributes to a signature."""

from dataclasses import dataclass

from . import Tagger


@dataclass(frozen=True)
class Identity:
    """Two taggers with equal identities give equal probabilities."""

    name: str
    dtype: str
    signature_fields: dict[str, str]

    def __str__(self) -> str:
        parts = {"tagger": self.name, "dtype": self.dtype, **self.signature_fields}
        return "|".join(f"{key}:{value}" for key, value in parts.items())


def identify(tagger: Tagger) -> Identity:
    """Reads a tagger's optional attributes `name`, `dtype` and `signature_fields`."""
    return Identity(
        name=getattr(tagger, "name", type(tagger).__name__),
        dtype=str(getattr(tagger, "dtype", "unknown")).removeprefix("torch."),
        signature_fields=dict(getattr(tagger, "signature_fields", {})),
    )
