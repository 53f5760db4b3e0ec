"""`trace-reward check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..analysis.check.probes import builtin_sentences, file_sentences
from ..scorer import default_tagger
from .options import ColumnOption, DeviceOption, TaggerOption

if TYPE_CHECKING:
    from ..analysis.check.tagger_check import Difference, Int8, TaggerCheck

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

    result = check_tagger(tagger, sentences, device)
    forward = "the fast forward" if result.fast_forward else "scoring (no fast forward covers this model)"
    verdict = "matches" if result.passed else "DOES NOT MATCH"
    typer.echo(
        f"Loads:    {result.name} ({result.architecture}, {result.parameters:,} parameters) on {result.device}\n"
        f"Forward:  {forward} {verdict} stock transformers in float32: {_described(result.forward)}\n"
        f"Pooler:   {_pooler_finding(result)}\n"
        f"bfloat16: {_described(result.bfloat16)}\n"
        f"int8:     {_int8_finding(result.int8)}"
    )
    if not result.passed:
        raise ValueError(
            f"Probabilities differ by more than {TOLERANCE:g}, so do not rely on these scores. Try --device cpu, and "
            "report the lines above with your versions of torch and transformers."
        )


def _described(difference: "Difference") -> str:
    return (
        f"{difference.labels_changed:,} of {difference.labels:,} labels change, in {difference.sentences_changed:,} "
        f"sentences; probabilities differ by at most {difference.largest:.1e}"
    )


def _int8_finding(int8: "Int8 | str") -> str:
    if isinstance(int8, str):
        return f"not checked. {int8}"
    return f"{_described(int8.difference)}; {int8.speedup:.1f} times as fast as {int8.baseline}"


def _pooler_finding(result: "TaggerCheck") -> str:
    if not result.skips_pooler:
        return "not in question: scoring uses this model's own head"
    if result.pooler is None:
        return "absent from the weights; scoring leaves it out, as the authors' scorer does"
    if result.pooler.is_identity:
        return "the identity, so the authors' scorer and the stock pipeline agree"
    return (
        f"not the identity (off by up to {result.pooler.distance:.2g}). Scoring leaves it out, as the authors' scorer "
        f"does. If it is applied, {_described(result.pooler.effect)}"
    )
