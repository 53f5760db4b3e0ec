import subprocess
import sys

from typer.main import get_command

from trace_reward.cli import app

SLOW = {"torch", "transformers", "spacy", "pandas", "matplotlib", "sklearn", "scipy", "sympy", "trl", "datasets"}


def test_help_lists_every_command_and_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "trace_reward.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & SLOW
    assert all(name in done.stdout for name in get_command(app).commands)


def test_every_option_has_a_help_text_for_the_command_reference():
    options = [option for command in get_command(app).commands.values() for option in command.params]
    assert len(options) > 50 and [option.opts for option in options if not (option.help or "").endswith(".")] == []
