"""Find a tagger's folder from its name, downloading it if need be, and identify its content for the signature."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from .remote import is_address

PAPER_REPOSITORY = "hyyangkisti/TRACE-DeBERTa-v3-base"
COMPACT_FOLDER = Path(__file__).parent / "compact"

_HUB_TIMEOUT_SECONDS = 10
_MODEL_SUFFIXES = (".json", ".txt", ".model", ".safetensors")
_WAYS_OUT = (
    'Use tagger="compact" (our small tagger; its backbone is a 90 MB download), or pass a folder that holds a tagger. '
    "For the ready rewards, set the environment variable TRACE_REWARD_TAGGER to either."
)


@dataclass(frozen=True)
class Source:
    """Where a tagger lies, and its name in a signature: `name@revision`, or a digest of its files."""

    folder: Path
    name: str


def find_tagger(name: str) -> Source:
    """Locate a tagger. `name` is `paper`, `compact`, a folder, or a hub id with an optional `@revision`."""
    if is_address(name):
        raise ValueError(f"{name} is a server, and this needs the weights themselves. Name the tagger that it serves.")
    if name == "compact":
        return Source(COMPACT_FOLDER, f"compact@{_content_digest(COMPACT_FOLDER)}")
    repository, _, revision = (PAPER_REPOSITORY if name == "paper" else name).partition("@")
    if name != "paper" and (folder := Path(name).expanduser()).is_dir():
        return Source(folder, f"{folder.resolve().name}@{_content_digest(folder)}")
    folder = download(repository, revision or None)
    return Source(folder, f"{repository}@{folder.name[:12]}")


def find_backbone(name: str, revision: str | None) -> Path:
    """Locate the model that a LoRA tagger was trained on: a folder, or a hub id."""
    if Path(name).is_dir():
        return Path(name)
    cure = "It is the backbone that the tagger's tagger.json names. Make it available, or put its folder there."
    return download(name, revision, cure)


def download(repository: str, revision: str | None, cure: str = _WAYS_OUT) -> Path:
    """Fetch a hub model, and return its folder, which is named after its commit. Offline, a cached copy serves."""
    from huggingface_hub import model_info, snapshot_download, try_to_load_from_cache

    if Path(repository).is_absolute() or repository.startswith((".", "~")):
        raise FileNotFoundError(f"There is no model folder at {repository}. {cure}")
    try:
        # Asked first because this request has a time limit and no retries.
        info = model_info(repository, revision=revision, timeout=_HUB_TIMEOUT_SECONDS)
        files = [entry.rfilename for entry in info.siblings or [] if "/" not in entry.rfilename]
        wanted = [file for file in files if file.endswith(_MODEL_SUFFIXES)]
        if not any(file.endswith(".safetensors") for file in wanted):
            wanted += [file for file in files if file.startswith("pytorch_model")]
        cached = [try_to_load_from_cache(repository, file, revision=revision) for file in wanted]
        if cached and all(isinstance(path, str) and Path(path).parent.name == info.sha for path in cached):
            return Path(str(cached[0])).parent
        return Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The hub's client raises the errors of whichever HTTP library it has.
        try:
            needed = ["config.json"]
            return Path(snapshot_download(repository, revision=revision, allow_patterns=needed, local_files_only=True))
        except (OSError, ValueError):
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            raise OSError(
                f"{repository!r} is not a folder, and cannot be downloaded from the hub ({cause}). {cure}"
            ) from error


def _content_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and (path.name.endswith(_MODEL_SUFFIXES) or path.name.startswith("pytorch_model")):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
