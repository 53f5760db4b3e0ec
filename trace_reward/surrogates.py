"""Deal with half a surrogate pair, which a Python string or JSON can hold, and UTF-8, a tokenizer or pandas cannot."""

SPELL_OUT = "backslashreplace"  # For `open(errors=...)`. In JSON, the escape reads back as the character that it was.


def scrubbed(text: str) -> str:
    """Put `?` for each, so that a model can read the text and every offset stays."""
    return text.encode(errors="replace").decode()


def spelled_out(text: str) -> str:
    r"""Write each as its escape, such as `\ud83d`, so that different texts stay different."""
    return text.encode(errors=SPELL_OUT).decode()
