"""Apply the guards to a thought whose sentences are all labelled as claims."""

from trace_reward import Element
from trace_reward.guards.checks import Guards
from trace_reward.guards.parsed_trace import ParsedTrace

GUARDS = Guards(True, True, 5, True, True, True, True, True, True)


def penalties(question, thought, reply, tool_steps=()):
    """Return the factors that are below 1."""
    trace = ParsedTrace(question, None, thought, str(reply), False, tool_steps=tool_steps)
    labels = [frozenset({Element.CLAIM})] * len(trace.sentences)
    factors = GUARDS.factors(trace, labels, GUARDS.idle(trace, labels), has_thought=True)
    return {name: factor for name, factor in factors.items() if factor < 1}
