"""The signature of a scorer, a reward or a mix. No other module knows how its text is put together."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

# Quoted text, a bracket, or what separates two fields or two rewards of a sum.
_TOKEN = re.compile(r"""(?<=[\[( ])(?:'[^']*'|"[^"]*")|[()]|(?P<separator>\|(?=\w+:)| \+ (?=\S+ \* \())""")
_PART = re.compile(r"([-+.e\d]+) \* \((.*)\)", re.DOTALL)
_VERSION = re.compile(r"@\d{1,3}\Z")


class Signature(str):
    """One line that names all that decides a score or a reward. Compare values only under equal signatures.

    It is a string, so it prints, compares and goes into JSON as one. `Signature(text)` reads a stored one.

    Examples:
        >>> signature = Signature("reward:accuracy@4|parser:4|strict:False")
        >>> signature.fields["strict"], signature.short
        ('False', 'accuracy@4#1e7837e4')
    """

    @classmethod
    def of(cls, fields: Mapping[str, object]) -> "Signature":
        """Return the signature with these fields. A value may itself be a signature."""
        values = (f"({value})" if isinstance(value, Signature) else value for value in fields.values())
        return cls("|".join(f"{key}:{value}" for key, value in zip(fields, values, strict=True)))

    @classmethod
    def of_sum(cls, weights: Iterable[float], parts: Iterable[str]) -> "Signature":
        return cls(" + ".join(f"{weight:g} * ({part})" for weight, part in zip(weights, parts, strict=True)))

    def followed_by(self, other: str) -> "Signature":
        """Return the signature with this one's fields and then the other's."""
        return Signature(f"{self}|{other}")

    @property
    def fields(self) -> dict[str, str]:
        """The text of each field, or its `Signature` in a gate. A sum has `weight_1`, `part_1` and so on."""
        fields: dict[str, str] = {}
        for number, item in enumerate(_items(self), start=1):
            if part := _PART.fullmatch(item):
                fields |= {f"weight_{number}": part[1], f"part_{number}": Signature(part[2])}
            elif item:
                key, _, value = item.partition(":")
                is_nested = re.fullmatch(r"\((?:\w+:|\S+ \* ).*\)", value, re.DOTALL)
                fields[key] = Signature(value[1:-1]) if is_nested else value
        return fields

    @property
    def short(self) -> str:
        """The reward's or the tagger's name and a digest of the whole line, for a table or a run's name."""
        name = self.fields.get("reward") or self.fields.get("tagger", "mix").partition("@")[0]
        return f"{name}#{hashlib.sha256(ascii(self).encode()).hexdigest()[:8]}"

    def flat_fields(self, without: Collection[str] = ()) -> dict[tuple[str, ...], str]:
        """Return the fields at every depth by their paths, such as `("gate", "parser")`, but for some keys."""
        flat: dict[tuple[str, ...], str] = {}
        for key, value in self.fields.items():
            inner = value.flat_fields() if isinstance(value, Signature) else {(): value}
            flat |= {(key, *path): text for path, text in inner.items()}
        return {path: text for path, text in flat.items() if path[-1] not in without}

    def values_of(self, key: str) -> list[str]:
        """Return the values of the fields with this key, at any depth."""
        return [value for path, value in self.flat_fields().items() if path[-1] == key]

    def has_same_choices(self, earlier: str) -> bool:
        """Whether it differs from an earlier signature only as a release makes it: by versions and added fields."""
        before = Signature(earlier).flat_fields(without=["parser"])
        now = self.flat_fields()
        # Arguments have been signed for as long as code has, so new ones are the user's doing.
        paths = [*before, *((*path[:-1], "arguments") for path in before if path[-1] == "code")]
        return all(_VERSION.sub("", before.get(path, "")) == _VERSION.sub("", now.get(path, "")) for path in paths)


def _items(text: str) -> Iterator[str]:
    """Split at the separators that stand outside all brackets."""
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if token["separator"] and depth <= 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]
