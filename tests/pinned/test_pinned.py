"""An equal signature means equal values, in every release."""

import pytest

from pinned.pin import rewards, stored_values, values_of


@pytest.fixture(scope="module")
def all_rewards():
    return rewards()


def test_every_signature_has_stored_values(all_rewards):
    missing = [reward.signature for reward in all_rewards if reward.signature not in stored_values()]
    assert not missing, "Run `python tests/pinned/pin.py` to store the values of a new signature."


def test_no_value_moves_while_its_signature_stays(all_rewards):
    stored = stored_values()
    for reward in all_rewards:
        expected = pytest.approx(stored[reward.signature], abs=2e-6)
        assert values_of(reward) == expected, f"{reward.__name__} has changed: raise its version, and pin it."
