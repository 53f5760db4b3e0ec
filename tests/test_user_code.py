"""A signature follows all that decides a user's reward, and names what it cannot follow."""

import sys
import warnings
from types import ModuleType

import pytest

from trace_reward.rewards.functions import as_reward

IMPORTS = """
import abc, collections, dataclasses, decimal, enum, functools, logging, math, pathlib, random, re, threading, types
import numpy as np
from functools import partial
from trace_reward import Reward, split_completion
"""
VALUES = [
    "re.compile('a' * 300 + 'X')",
    "re.compile('a', 2 ** X).search",
    "pathlib.Path('tests', 'X.json')",
    "dataclasses.make_dataclass('Limits', ['most'])(X)",
    "types.SimpleNamespace(limits={'most': [decimal.Decimal(X)]})",
    "enum.Enum('Mode', 'a b c d')(X)",
    "np.arange(5000) == 2000 + X",
    "collections.deque([X])",
    "{(1, X), (2, 2)}",
    "[min, max][X - 3]",
    "[int, float][X - 3]",
]
PLACES = [
    "mine = partial(lambda completions, own, **_: own, own=VALUE)",
    "def mine(completions, own=VALUE, **_): return own",
    "def make(own): return lambda **_: own\nmine = make(VALUE)",
    "OWN = VALUE\ndef mine(completions, **_): return [OWN for _ in completions]",
    "OWN = VALUE\n@functools.cache\ndef helper(): return OWN\ndef mine(**_): return helper()",
    "class Mine:\n def __call__(self, **_): return self.own\nmine = Mine()\nmine.own = VALUE",
    "class Mine(abc.ABC):\n def check(self, **_): return self.own\nit = Mine()\nit.own = VALUE\nmine = it.check",
    "OWN = VALUE\nclass Mine(Reward):\n def evaluate(self, rollouts): return OWN\nmine = Mine()",
    "class Judge:\n def ask(self): return self.own\nJ = Judge()\nJ.own, J.me = VALUE, J\nmine = lambda **_: J.ask()",
]


def reward_of(source):
    scope = {"__name__": "mine"}
    exec(IMPORTS + source, scope)
    return as_reward(scope["mine"])


def assert_follows(source):
    first, again, edited = (reward_of(source.replace("X", number)).signature for number in "334")
    assert first == again != edited


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", VALUES)
def test_a_changed_value_changes_the_signature_wherever_it_stands(value):
    for place in PLACES:
        assert_follows(place.replace("VALUE", value))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source",
    [
        "MOST = X\ndef mine(**_): return MOST",
        "def helper(): return X\ndef mine(**_): return helper()",
        "class Mine(Reward):\n pattern = re.compile('X')\nmine = Mine()",
        "class Helper:\n def ask(self): return X\nhelper = Helper()\ndef mine(**_): return helper.ask()",
    ],
)
def test_constants_and_helpers_count(source):
    assert_follows(source)


def test_a_constant_in_another_of_the_users_modules_counts(monkeypatch):
    monkeypatch.setitem(sys.modules, "my_limits", ModuleType("my_limits"))
    assert_follows("import my_limits\nmy_limits.MOST = X\ndef mine(**_): return my_limits.MOST")


@pytest.mark.filterwarnings("error")
def test_libraries_counters_and_unread_globals_add_no_field():
    source = """
log, calls, UNREAD = logging.getLogger(), 0, 3
def mine(completions, **_):
    global calls
    calls += 1
    log.info("called")
    return [math.sqrt(np.size(split_completion(each).UNREAD)) for each in completions]
"""
    assert list(reward_of(source).signature.fields) == ["reward", "function", "code"]


def test_what_cannot_be_digested_is_named_once_and_moves_nothing():
    source = "dice = random.Random()\nmine = partial(lambda lock, **_: dice.random(), lock=threading.Lock())"
    reward = reward_of(source)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert reward.signature == reward.signature
    [warning] = caught
    assert "dice (Random)" in str(warning.message) and "lock (lock)" in str(warning.message)
    with warnings.catch_warnings(action="ignore"):
        assert reward_of(source).signature == reward.signature


@pytest.mark.parametrize(
    "source",
    ["own = np.zeros((1000, 1000))", "class Lazy:\n def __getattr__(self, name): raise OSError\nown = Lazy()"],
)
def test_what_is_too_large_or_refuses_to_be_read_is_named(source):
    with pytest.warns(UserWarning, match="cannot cover own"):
        assert reward_of(f"{source}\nmine = lambda **_: own").signature
