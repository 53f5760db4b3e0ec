import os
import subprocess
import sys

# Two OpenMP threads, since their pool is one of the things that a child inherits and cannot use.
FORKS_WHILE_SCORING = """
import itertools, multiprocessing, threading, time, warnings
from trace_reward import TraceScorer, reward_mix

warnings.simplefilter("ignore")
scorer = TraceScorer("compact", device="cpu", dtype="float32", cache_size=0)
rewards = [reward for name in ("gated", "no_gold") for reward in reward_mix(name, scorer=scorer).reward_funcs]

def values(number, sentences):
    texts = [f"There are {number} bags, so {number} * 4 = {4 * number} pens. " * sentences + r"\\boxed{2}"] * 2
    columns = {"prompts": ["How many pens are in 3 bags of 4?"] * 2, "solution": [2] * 2, "truncated": [False] * 2}
    return [reward(texts, completion_ids=[[1] * 99] * 2, **columns) for reward in rewards]

def keep_scoring():
    for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count(5)):
        values(number, 100)

expected, done = values(3, 1), threading.Event()
threading.Thread(target=keep_scoring).start()
try:
    for _ in range(8):
        time.sleep(0.013)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(values, (3, 1)).get(timeout=30) == expected
finally:
    done.set()
"""


def test_a_child_forked_while_another_thread_scores_can_score():
    env = {**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    done = subprocess.run([sys.executable, "-c", FORKS_WHILE_SCORING], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
