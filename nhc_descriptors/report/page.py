"""What every report shares: the templates, and figures that need no other file."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

import nhc_descriptors

#: Told apart with any colour vision.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#777777",
)
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nhc",
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@contextmanager
def figure_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser draws the text, with its own fonts
        yield


def embedded(figure: Figure) -> str:
    """A figure as the address of an image, in which nothing can run."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return data_address(svg.getvalue(), "svg+xml")


def data_address(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def _number(value: float, form: str = ".3g") -> str:
    return format(value, form).replace("-", "\N{MINUS SIGN}") if value == value else ""


def render(template: str, **context: Any) -> str:
    """Fill a page of ``templates/report``. All text is escaped."""
    folder = files("nhc_descriptors.templates") / "report"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["number"] = _number
    return environment.get_template(template).render(version=nhc_descriptors.__version__, **context)
