"""Print the path of a plug-in, for the trainers that load one by its path."""

import argparse
from pathlib import Path

FILES = {"swift": "swift_rewards.py", "openrlhf": "openrlhf_executor.py"}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m trace_reward.integrations.plugins", description=__doc__)
    parser.add_argument("trainer", choices=FILES)
    print(Path(__file__).resolve().with_name(FILES[parser.parse_args().trainer]))
