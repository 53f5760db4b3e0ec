"""Check and time the package on a GPU, with no network, in under 8 minutes.

    python -m benchmarks.gpu_check --output gpu-check.json
    python -m benchmarks.gpu_check --device cpu --size tiny     # a rehearsal

Each part runs in a process of its own, so one that fails, crashes or hangs does not stop the rest:

- parity tests our forward pass against transformers' on the device;
- rewards times `trace_reward`, `gated` and the authors' method on 512 generated completions of 1,000 tokens;
- training takes three steps of the default recipe, and gives the rewards' share of the last two;
- evaluation evaluates that adapter on 32 problems.

The policy has the default policy's layers, random weights and a small vocabulary. Its output layer costs little and its
words take more of the tagger's tokens than real text does, so the rewards' share is on the high side.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
# The time of each part. What it leaves unused goes to the next.
SECONDS = {"parity": 90, "rewards": 130, "training": 165, "evaluation": 80}


def main(options: argparse.Namespace, scratch: Path) -> bool:
    """Run the parts, and write the figures after each. Return whether all passed."""
    deadline = time.monotonic()
    paths = [str(ROOT), str(scratch / "packages"), os.environ.get("PYTHONPATH")]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), "PYTHONUNBUFFERED": "1"}
    env |= {"HF_HUB_OFFLINE": "1", "USE_HUB_KERNELS": "0", "HF_HOME": str(scratch / "hub")}
    env["CUDA_VISIBLE_DEVICES"] = env.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    if wheels := sorted(options.wheels.glob("*.whl")):  # If this fails, so do the parts that need them.
        install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", f"--target={scratch / 'packages'}"]
        subprocess.run([sys.executable, "-m", "pip", *install, *wheels], check=False)
    report: dict[str, Any] = {"device": options.device, "size": options.size, "parts": {}}
    for name in options.parts:
        print(f"\n=== {name}", flush=True)
        deadline += SECONDS[name]
        command = [sys.executable, "-m", "benchmarks.gpu_check.parts", name, options.device, options.size, str(scratch)]
        report["parts"][name] = run_part(command, env, deadline, scratch / f"{name}.json")
        options.output.write_text(json.dumps(report, indent=2) + "\n")
    print(f"\n{options.output.read_text()}\nThese figures are in {options.output}.")
    return all(part["passed"] for part in report["parts"].values())


def run_part(command: list[str], env: dict[str, str], deadline: float, figures: Path) -> dict[str, Any]:
    """Return how a part ended, with the figures that it had written by then."""
    started = time.monotonic()
    try:
        status = subprocess.run(command, cwd=ROOT, env=env, timeout=deadline - started, check=False).returncode
        failure = {"error": f"It ended with status {status}."} if status else {}
    except subprocess.TimeoutExpired:
        failure = {"error": "It ran out of time."}
    found = json.loads(figures.read_text()) if figures.exists() else {}
    return {"passed": not failure, "seconds": round(time.monotonic() - started, 1), **failure, **found}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", choices=["full", "tiny"], default="full")
    parser.add_argument("--parts", nargs="+", choices=SECONDS, default=list(SECONDS))
    parser.add_argument("--wheels", type=Path, default=ROOT / ".whl", help="What `make gpu-wheels` downloaded.")
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.touch()  # A path that cannot be written fails before the work.
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if main(arguments, Path(folder)) else 1)
