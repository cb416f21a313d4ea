"""A report as one HTML page that needs no other file. A study's template extends `shell.html`."""

from base64 import b64encode
from io import BytesIO
from typing import TYPE_CHECKING, Any

from ..files import printable
from ..wording import number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render(package: str, template: str, **values: Any) -> str:
    """Fill a template that lies in the package's folder. Every value is escaped, so users' text stays text."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, "."), PackageLoader(__name__, ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"number": number, "data_address": _data_address}
    return environment.get_template(template).render(values)


def _data_address(figure: "Figure") -> str:
    from matplotlib import rc_context

    svg = BytesIO()
    with rc_context({"svg.hashsalt": "armtwist", "svg.fonttype": "path"}):
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
