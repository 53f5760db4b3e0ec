"""Render the commands' HTML pages, each one file that loads nothing and runs no script."""

from pathlib import Path
from typing import Any

from ...files.output import replacing
from ...terminal import printable


def write_page(path: Path, template: str, **context: Any) -> None:
    """Fill a template, named by its path under `analysis/`. Whatever text it is given stays text."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("trace_reward", "analysis"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) else value,
    )
    page = environment.get_template(template).render(**context)
    with replacing(path) as file:
        file.write(page)
