"""`tagger.json`: what a folder written by `recipes/train_tagger.py` adds to the transformers layout."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

MANIFEST_NAME = "tagger.json"
DELTA_NAME = "delta.safetensors"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """With a `backbone`, the folder holds only `delta.safetensors`: the tensors that replace the backbone's, and
    pairs `<name>.lora_A`, `<name>.lora_B` whose product `B @ A` is added to `<name>.weight`."""

    format_version: int = FORMAT_VERSION
    backbone: str | None = None
    backbone_revision: str | None = None
    strip_layout: bool = False
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """A plain transformers folder has no manifest, and gets the defaults."""
        path = folder / MANIFEST_NAME
        if not path.exists():
            return cls()
        fields = json.loads(path.read_text(encoding="utf-8-sig"))
        if fields.get("format_version") != FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {fields.get('format_version')!r}, and this release reads version "
                f"{FORMAT_VERSION}. Upgrade trace-reward."
            )
        return cls(**fields)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_NAME).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")
