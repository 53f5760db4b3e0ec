"""Time our scorer and its peers in one run, on the same texts.

    python -m benchmarks.speed --traces TRACES       # rows with `completion`, `model` and `question`
    python -m benchmarks.speed --offline             # no network and no data: generated text

Without `--tagger`, the model has the size of DeBERTa-v3-base and random weights, which time as trained ones do.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import torch

from trace_reward import TraceScorer
from trace_reward.tagging.model_tagger import ModelTagger

from ..data.random_deberta import save_random_deberta
from ..data.real_traces import load_traces
from . import host_time, sections, served, throughput, workloads
from .setting import Setting, sentences_of
from .throughput import PEERS

SECTIONS: dict[str, Callable[[Setting], None]] = {
    "speed": throughput.speed,
    "stages": throughput.stages,
    "segmenter": sections.segmenter,
    "rewards": host_time.host_time,
    "growth": sections.growth,
    "precision": sections.precision,
    "served": served.served,
}
_TOKENIZER_TRACES = 1500


def parse_arguments(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--traces", type=Path, nargs="+")
    source.add_argument("--offline", action="store_true")
    parser.add_argument("--tagger", help="A DeBERTa or BERT tagger. `precision` means something only on a trained one.")
    parser.add_argument("--pipeline", default="en_core_web_sm", help="The spaCy pipeline of the authors' method.")
    parser.add_argument("--device")
    parser.add_argument("--dtype", default="auto", help="`speed` also times float32, and int8 where it can run.")
    parser.add_argument("--characters", type=int, default=24_000, help="Per kind of text.")
    parser.add_argument("--repeats", type=int, default=2, help="The best time counts.")
    parser.add_argument("--calls", type=int, default=1000, help="How long `growth` watches memory.")
    parser.add_argument("--completions", type=int, default=512, help="How many completions `rewards` times.")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=["speed", "stages", "segmenter"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="Whom `speed` times.")
    return parser.parse_args(argv)


def main(options: argparse.Namespace, scratch: Path) -> None:
    """Run the chosen sections, which print their findings. Models that the run makes are saved under `scratch`."""
    traces = [] if options.offline else load_traces(options.traces)
    loads = workloads.generated(options.characters) if options.offline else workloads.real(traces, options.characters)
    if (name := options.tagger) is None:
        print("The tagger has the size of DeBERTa-v3-base, RANDOM weights, and a tokenizer trained on such text.")
        corpus = random.Random(0).sample(traces, min(len(traces), _TOKENIZER_TRACES)) or chain(*loads.values())
        name = str(scratch / "random")
        save_random_deberta(Path(name), sentences_of(trace["reasoning"] for trace in corpus))
    tagger = ModelTagger(name, options.device, options.dtype)
    cuda = tagger.device.type == "cuda"
    hardware = torch.cuda.get_device_name(tagger.device) if cuda else torch.cpu.get_capabilities()["cpu_name"]
    print(TraceScorer(tagger).signature)
    print(f"{tagger.device} ({hardware}), {torch.get_num_threads()} threads, torch {torch.__version__}")
    setting = Setting(name, tagger, loads, options, scratch)
    for section in options.sections:
        SECTIONS[section](setting)


def run_from_command_line() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        main(parse_arguments(), Path(scratch))
