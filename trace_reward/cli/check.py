"""`trace-reward check`."""

from pathlib import Path
from typing import Annotated

import typer

from ..analysis.check.probes import builtin_sentences, file_sentences
from ..scorer import default_tagger
from .options import ColumnOption, DeviceOption, ReasoningTagsOption, TaggerOption
from .reporting import say

_FILE_SENTENCES = 1000


def check(
    source: Annotated[
        Path | None,
        typer.Option(
            "--input",
            help=f"Check on the first {_FILE_SENTENCES:,} sentences of this file or folder of traces. By default "
            "built-in sentences are used, from one word to more than the tagger's limit of 512 tokens.",
        ),
    ] = None,
    column: ColumnOption = None,
    reasoning_tags: ReasoningTagsOption = None,
    tagger: TaggerOption = None,
    device: DeviceOption = None,
) -> None:
    """Check that a tagger loads and gives the right probabilities on this device.

    It compares our fast forward pass with stock transformers, and counts the labels that bfloat16 and int8 change. The
    exit status is 1 if the tagger does not load, or if a float32 probability differs by more than 1e-4.
    """
    if column and not source:
        raise ValueError("--column names a column of --input. Give --input too, or leave --column out.")
    sentences = file_sentences(source, column, reasoning_tags, _FILE_SENTENCES) if source else builtin_sentences()
    tagger = tagger or default_tagger()
    typer.echo(f"Checking {tagger} on {len(sentences):,} sentences.", err=True)

    from ..analysis.check.tagger_check import TOLERANCE, check_tagger

    findings, passed = check_tagger(tagger, sentences, device)
    say(*(f"{name + ':':<9} {finding}" for name, finding in findings.items()))
    if not passed:
        raise ValueError(
            f"Probabilities differ by more than {TOLERANCE:g}, so do not rely on these scores. Try --device cpu, and "
            "report the lines above with your versions of torch and transformers."
        )
