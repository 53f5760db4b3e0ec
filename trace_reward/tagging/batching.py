"""Cut tokenized sentences into batches that fit a token budget and a memory budget."""

from collections.abc import Callable, Iterator, Sequence


def plan_batches(
    lengths: Sequence[int], max_tokens: int, max_bytes: float, sentence_bytes: Callable[[int], int]
) -> Iterator[list[int]]:
    """Yield batches of indices, by rising length, that fit both budgets. A sentence too large for them goes alone."""
    batch: list[int] = []
    tokens = used = 0
    cost = {length: sentence_bytes(length) for length in set(lengths)}
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index]
        if batch and (tokens + length > max_tokens or used + cost[length] > max_bytes):
            yield batch
            batch, tokens, used = [], 0, 0
        batch.append(index)
        tokens += length
        used += cost[length]
    if batch:
        yield batch
