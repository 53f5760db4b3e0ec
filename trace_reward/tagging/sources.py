"""Find a tagger's folder from its name, and identify its content for the signature."""

import re
from dataclasses import dataclass
from pathlib import Path

from .hub import content_digest, download, snapshot_digest
from .remote import is_address

PAPER_REPOSITORY = "hyyangkisti/TRACE-DeBERTa-v3-base"
COMPACT_FOLDER = Path(__file__).parent / "compact"

_MODEL_FILE = re.compile(r".*\.(json|txt|model|safetensors)|pytorch_model.*")
_WAYS_OUT = (
    'Use tagger="compact" (our small tagger; its backbone is a 90 MB download), or pass a folder that holds a tagger. '
    "For the ready rewards, set the environment variable TRACE_REWARD_TAGGER to either."
)


@dataclass(frozen=True)
class Source:
    """Where a tagger lies, and its name in a signature, which ends in `@` and a digest of its files."""

    folder: Path
    name: str


def find_tagger(name: str) -> Source:
    """Locate a tagger. `name` is `compact`, a folder, or `paper` or a hub id with an optional `@revision`."""
    if is_address(name):
        raise ValueError(f"{name} is a server, and this needs the weights themselves. Name the tagger that it serves.")
    folder = COMPACT_FOLDER if name == "compact" else Path(name).expanduser()
    if name != "paper" and folder.is_dir():
        files = [path for path in folder.iterdir() if path.is_file() and _MODEL_FILE.fullmatch(path.name)]
        return Source(folder, f"{folder.resolve().name}@{content_digest(files)}")
    repository, _, revision = name.partition("@")
    repository = PAPER_REPOSITORY if repository == "paper" else repository
    folder = download(repository, revision, _WAYS_OUT)
    return Source(folder, f"{repository}@{snapshot_digest(folder)}")


def find_backbone(name: str, revision: str | None) -> Path:
    """Locate the model that a LoRA tagger was trained on: a folder, or a hub id."""
    hint = "It is the backbone that the tagger's tagger.json names. Make it available, or put its folder there."
    return Path(name) if Path(name).is_dir() else download(name, revision, hint)
