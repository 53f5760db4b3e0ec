"""Read and write `tagger.json`, which `trace-reward train-tagger` adds to the transformers layout."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

MANIFEST_NAME = "tagger.json"
DELTA_NAME = "delta.safetensors"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """How a tagger was trained, and what else it needs to run.

    With a `backbone`, the folder holds only `delta.safetensors`: the tensors that replace the backbone's, and
    pairs `<name>.lora_A`, `<name>.lora_B` whose product `B @ A` is added to `<name>.weight`.
    """

    format_version: int = FORMAT_VERSION
    backbone: str | None = None
    backbone_revision: str | None = None
    strip_layout: bool = False
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read a folder's manifest. A plain transformers folder has none, and gets the defaults."""
        path = folder / MANIFEST_NAME
        if not path.exists():
            return cls()
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format_version"]) == FORMAT_VERSION:
                return cls(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(
                f"{path} is damaged ({type(error).__name__}: {error}). Copy or save the tagger again."
            ) from error
        raise ValueError(
            f"{path} has format version {version!r}, and this release reads version {FORMAT_VERSION}. "
            "Upgrade trace-reward."
        )

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_NAME).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")
