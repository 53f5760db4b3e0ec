"""Get a model's files from the Hugging Face hub, or from its cache."""

import hashlib
import logging
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from urllib.parse import quote

import huggingface_hub as hub
from huggingface_hub import constants, utils

logger = logging.getLogger(__name__)

TOKENIZER_FILES = ("tokenizer*.json", "*.model", "*vocab*", "merges.txt", "*_tokens*.json")

_TIMEOUT_SECONDS = 10
_RETRIES = 5


def download(repository: str, revision: str | None, hint: str) -> Path:
    """Return the folder of a hub model, which is named after its commit. `hint` ends the message of a failure.

    `revision` is a branch, a tag, a commit or a `snapshot_digest`. The hub is not asked for a cached commit or digest.
    """
    if Path(repository).is_absolute() or repository.startswith((".", "~")):
        raise FileNotFoundError(f"There is no model folder at {repository}. {hint}")
    try:
        return (revision and pinned_copy(repository, revision)) or _fetch(repository, revision or "main")
    except Exception as error:  # The hub's client raises the errors of whichever HTTP library it has.
        raise OSError(
            f"{repository!r} is not a folder, and cannot be downloaded from the hub ({_cause(error)}). {hint}"
        ) from error


def pinned_copy(repository: str, revision: str) -> Path | None:
    """Find the cached copy that the start of a commit, or a `snapshot_digest`, names."""
    if not re.fullmatch(r"[0-9a-f]{7,40}", revision):
        return None
    snapshots = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots")
    whole = filter(_is_whole, sorted(snapshots.glob("*")))
    return next((copy for copy in whole if copy.name.startswith(revision) or snapshot_digest(copy) == revision), None)


def snapshot_digest(folder: Path) -> str:
    """Digest the files that decide a hub model's outputs. Its card, and whatever else is cached, do not count."""
    return _digest_once(tuple(folder / name for name in _model_files(path.name for path in folder.iterdir())))


def content_digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


_digest_once = cache(content_digest)  # A commit's files never change.


def _fetch(repository: str, revision: str) -> Path:
    """Download what the revision names today. Only if the hub does not say what that is, the cached copy serves."""
    config = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
    cached = Path(config).parent if isinstance(config, str) and _is_whole(Path(config).parent) else None
    try:
        commit, names = _look_up(repository, revision, retries=0 if cached else _RETRIES)
    except Exception as error:
        if cached:
            if not constants.is_offline_mode():
                logger.warning("Using the cached copy of %s, since the hub failed (%s).", repository, _cause(error))
            return cached
        may_be_digest = isinstance(error, utils.RevisionNotFoundError) and re.fullmatch(r"[0-9a-f]{12}", revision)
        if may_be_digest and snapshot_digest(latest := _fetch(repository, "main")) == revision:
            return latest
        raise
    for name in _model_files(names):
        hub.hf_hub_download(repository, name, revision=commit)
    # Only this call points the branch at the commit, so a download that fails leaves the earlier copy in use.
    is_new = cached is None or cached.name != commit
    config = hub.hf_hub_download(repository, "config.json", revision=revision if is_new else commit)
    return Path(config).parents[1] / commit


def _look_up(repository: str, revision: str, retries: int) -> tuple[str, list[str]]:
    """Return a revision's commit and files. `model_info` would not wait out a rate limit."""
    url = f"{constants.ENDPOINT}/api/models/{repository}/revision/{quote(revision, safe='')}"
    reply = utils.http_backoff(
        "GET",
        url,
        headers=utils.build_hf_headers(),
        timeout=_TIMEOUT_SECONDS,
        max_retries=retries,
        retry_on_exceptions=(),
        retry_on_status_codes=(429, 500, 502, 503, 504),
    )
    utils.hf_raise_for_status(reply)
    info = hub.ModelInfo(**reply.json())
    return str(info.sha), [entry.rfilename for entry in info.siblings or [] if "/" not in entry.rfilename]


def _model_files(names: Iterable[str]) -> list[str]:
    """Choose the files that a model loads from. The weights come last, and an index after its shards."""
    names = sorted(names)
    weights = _matching(names, "*.safetensors", "*.safetensors.index.json") or _matching(names, "pytorch_model*")
    return _matching(names, "config.json", "tagger.json", *TOKENIZER_FILES) + weights


def _is_whole(folder: Path) -> bool:
    """Whether a snapshot holds a model. A download that failed, or one that another program made, may be a part."""
    names = [path.name for path in folder.glob("*") if path.exists()]
    has_weights = _matching(names, "model.safetensors", "pytorch_model.bin", "*.index.json")
    has_vocabulary = _matching(names, "tokenizer.json", "*.model", "*vocab*")
    return "config.json" in names and ("delta.safetensors" in names or bool(has_weights and has_vocabulary))


def _matching(names: list[str], *patterns: str) -> list[str]:
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]


def _cause(error: BaseException) -> str:
    """Name the hub's own answer, which its client may have wrapped in advice about the connection."""
    if isinstance(error, utils.LocalEntryNotFoundError):
        error = error.__cause__ or error
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
