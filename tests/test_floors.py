import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]


def versions(lines):
    return {each.name: Version(bound.version) for each in map(Requirement, lines) for bound in each.specifier}


def test_the_floors_that_are_tested_are_those_that_are_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pins = [line for line in (ROOT / "constraints-floors.txt").read_text().splitlines() if not line.startswith("#")]
    assert versions(pins) == versions([*project["dependencies"], *extras["train"], *extras["serve"]])
