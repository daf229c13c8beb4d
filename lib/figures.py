"""One figure style for the whole book, and the calls that put a figure on its page."""

import io
from base64 import b64encode
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.report import audience, publish, publish_display_data


class Color:
    """An estimator keeps its colour. The main hues are Okabe and Ito's, darkened.

    The names are ``BAYES``, ``UNBIASED``, ``MINIMAX``, ``CONSTANT``, ``MEDIAN``,
    ``FRACTILE`` and ``WINDOW`` for estimators, ``PRINTED`` for what a paper prints,
    and ``INK`` and ``MUTED`` for all else.
    """

    BAYES = "#0072b2"
    UNBIASED = "#b57500"
    MINIMAX = "#00835f"
    CONSTANT = "#9c4a96"
    MEDIAN = "#1d91a8"
    FRACTILE = "#b8487f"
    WINDOW = "#6b7a12"
    PRINTED = "#cc4a00"
    INK = "#22272e"
    MUTED = "#737b85"


WIDTH = 5.6  # inches: at this width the lettering can still be read on a phone
_PIXELS = 560  # the width in a notebook
_SHOWN = {"image/png": {"width": _PIXELS}}

_CYCLE = f"cycler(color={[Color.INK, Color.BAYES, Color.UNBIASED]})"
plt.rc("axes", edgecolor=Color.MUTED, labelcolor=Color.INK, prop_cycle=_CYCLE)
plt.rc("axes.spines", right=False, top=False)
plt.rc("xtick", color=Color.MUTED, labelcolor=Color.INK, labelsize=12)
plt.rc("ytick", color=Color.MUTED, labelcolor=Color.INK, labelsize=12)
plt.rc("font", family=["STIXGeneral", "DejaVu Sans"], size=13)
plt.rc("mathtext", fontset="stix")
plt.rc("text", color=Color.INK)
plt.rc("legend", frameon=False)
plt.rc("lines", linewidth=1.8)

# These give a figure the same bytes at every build.
plt.rc("svg", hashsalt="loss and risk")
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

# Each figure's number in the book, by name. A notebook's first cell fills this in.
NUMBERS: dict[str, str] = {}

# Every frame is in the notebook, and the control uncovers one of them.
_CONTROL = """<label style="display: block">{variable}
<input type="range" min="0" max="{last}" value="{start}" oninput="
this.closest('div').querySelectorAll('p').forEach((p, i) => p.hidden = i != this.value)
"></label>"""


class _Figure(Figure):
    def _ipython_display_(self) -> None:
        """Show once: as a cell's value, an open figure would also be drawn after it."""
        plt.close(self)
        publish_display_data({"image/png": _encoded(self, "png")}, _SHOWN)


def figure(
    rows: int = 1, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure of the book's width, with one panel or a stack of them."""
    size = (WIDTH, height or 1.4 + 2.1 * rows)
    options |= {"FigureClass": _Figure, "figsize": size, "layout": "constrained"}
    return plt.subplots(rows, **options)


def label(
    ax: Axes, x: float, y: float, text: str, color: str = Color.INK, **options: Any
) -> None:
    """Name a curve where it runs, in its colour."""
    ax.text(x, y, text, color=color, **options)


def show(fig: Figure, name: str, *, caption: str, alt: str) -> None:
    """Show a figure. The caption gives the conclusion; ``alt`` says what is drawn."""
    _publish(_settled(fig), name, caption, alt)


def slider(
    draw: Callable[[Any], Figure],
    name: str,
    variable: str,
    *,
    values: Iterable[float],
    start: float,
    caption: str,
    alt: str,
) -> None:
    """Show ``draw(start)``, with a slider over ``draw(value)``."""
    values = list(values)
    if start not in values:
        raise ValueError(f"start must be one of the values {values}, not {start!r}")
    still = _settled(draw(start))
    # The web page takes vectors, and Jupyter pixels.
    extension = "svg" if audience() == "build" else "png"
    frames = []
    for value in values:
        frame = still if value == start else _placed_like(still, draw(value))
        frames.append({"value": f"{value:,.7g}", extension: _encoded(frame, extension)})
    control = {"variable": variable, "start": values.index(start), "frames": frames}
    _publish(still, name, caption, alt, slider=control)


def _settled(fig: Figure) -> Figure:
    """Lay a figure out once, for all its formats."""
    plt.close(fig)
    fig.draw_without_rendering()
    fig.set_layout_engine(None)
    return fig


def _placed_like(still: Figure, frame: Figure) -> Figure:
    """Keep a frame's panels where the still figure has them."""
    plt.close(frame)
    frame.set_layout_engine(None)
    for ax, model in zip(frame.axes, still.axes, strict=True):
        ax.set_position(model.get_position(original=True))
    return frame


def _encoded(fig: Figure, extension: str) -> str:
    buffer = io.BytesIO()
    fig.savefig(buffer, format=extension, dpi=160, metadata=_UNDATED.get(extension))
    return b64encode(buffer.getvalue()).decode("ascii")


def _publish(fig: Figure, name: str, caption: str, alt: str, **more: Any) -> None:
    if not (caption.strip() and alt.strip()):
        raise ValueError(f"the figure {name} needs a caption and alt text")
    record = {"name": name, "caption": caption, "alt": alt}
    if audience() == "form":
        publish({"image/svg+xml": _encoded(fig, "svg")}, "figure", **record)
        return
    data = {"image/png": _encoded(fig, "png")}
    control = more.get("slider")
    if audience() == "build":
        files = {extension: _encoded(fig, extension) for extension in ("svg", "pdf")}
        publish(data, "figure", **record, files=files, **more)
        if control:
            value = control["frames"][control["start"]]["value"]
            caption += f" Drawn at {control['variable']} = {value}."
    else:
        # JupyterLab gives a picture its alt text only when it comes as HTML.
        html = _sliding(control, alt) if control else _picture(data["image/png"], alt)
        publish_display_data(data | {"text/html": html, "text/plain": alt}, _SHOWN)
    number = f"**Figure {NUMBERS[name]}.** " if name in NUMBERS else ""
    publish({"text/markdown": number + caption}, "caption", name=name)


def _picture(png: str, alt: str) -> str:
    source = f"data:image/png;base64,{png}"
    return f'<img alt="{escape(alt)}" width="{_PIXELS}" src="{source}">'


def _sliding(control: dict[str, Any], alt: str) -> str:
    variable, start = escape(control["variable"]), control["start"]
    frames = [
        f"<p{' hidden' * (place != start)}>{_picture(frame['png'], alt)}"
        f"<br>Drawn at {variable} = {frame['value']}.</p>"
        for place, frame in enumerate(control["frames"])
    ]
    track = _CONTROL.format(variable=variable, last=len(frames) - 1, start=start)
    return f"<div>{''.join(frames)}{track}</div>"
