"""What the benchmark's sections share: the tagger, the texts and the command's options."""

import argparse
import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from trace_reward import split_sentences
from trace_reward.tagging.model_tagger import ModelTagger

from .workloads import Workloads


def sentences_of(texts: Iterable[str]) -> list[str]:
    return [span.text for text in texts for span in split_sentences(text)]


def is_installed(*packages: str) -> bool:
    return all(importlib.util.find_spec(package) for package in packages)


@dataclass(frozen=True)
class Setting:
    """The one argument of every section.

    Attributes:
        name: The tagger, as `TraceScorer` takes it.
        tagger: That tagger, loaded with `--device` and `--dtype`.
        workloads: The traces to time, by kind.
        options: The parsed command line.
        scratch: A folder that is deleted after the run.
    """

    name: str
    tagger: ModelTagger
    workloads: Workloads
    options: argparse.Namespace
    scratch: Path

    @property
    def texts(self) -> list[str]:
        """The reasoning of every trace."""
        return [trace["reasoning"] for traces in self.workloads.values() for trace in traces]

    @cached_property
    def spacy_pipeline(self) -> Any:
        """The authors' sentence splitter. With `--offline`, a stand-in if it is missing, and None without spaCy."""
        name = self.options.pipeline
        if self.options.offline and not is_installed("spacy"):
            print("spaCy is not installed. The authors' method gets our far faster segmenter, which flatters it.")
            return None
        import spacy

        if spacy.util.is_package(name) or Path(name).is_dir():
            return spacy.load(name)
        if not self.options.offline:
            raise SystemExit(
                f"The authors' method needs {name}: run `python -m spacy download {name}`, or use --offline."
            )
        print(f"{name} is not installed. The authors' method gets spaCy's far faster sentencizer, which flatters it.")
        nlp = spacy.blank("en")
        nlp.add_pipe("sentencizer")
        return nlp
