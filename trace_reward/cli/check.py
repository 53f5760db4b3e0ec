"""`trace-reward check`."""

from pathlib import Path
from typing import Annotated

import typer

from ..analysis.check.probes import builtin_sentences, file_sentences
from ..scorer import default_tagger
from .options import ColumnOption, DeviceOption, TaggerOption
from .reporting import say

_FILE_SENTENCES = 1000


def check(
    source: Annotated[
        Path | None,
        typer.Option("--input", help=f"Check on this file's first {_FILE_SENTENCES:,} sentences, not built-in ones."),
    ] = None,
    column: ColumnOption = None,
    tagger: TaggerOption = None,
    device: DeviceOption = None,
) -> None:
    """Check that a tagger loads, that our forward matches stock transformers, and what bfloat16 and int8 change."""
    if column and not source:
        raise ValueError("--column chooses from --input. Give both or neither.")
    sentences = file_sentences(source, column, _FILE_SENTENCES) if source else builtin_sentences()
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
