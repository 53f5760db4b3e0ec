from trace_reward.terminal import printable


def test_control_characters_are_spelled_out():
    assert printable("é\x1b[2J\u202e\ud800\r\n\t\r") == "é\\x1b[2J\\u202e\\ud800\n\t\\r"


def test_a_name_cannot_forge_a_line():
    assert printable("a\nError:\tb\u2028", one_line=True) == "a\\nError:\\tb\\u2028"
