"""A map to pan and zoom, as one HTML page that carries its own script."""

import base64
from collections.abc import Mapping
from html import escape
from io import BytesIO
from typing import Any

from bokeh.embed import file_html
from bokeh.layouts import column
from bokeh.models.callbacks import CustomJS
from bokeh.models.widgets.groups import CheckboxGroup
from bokeh.models.widgets.markups import Div
from bokeh.plotting import figure
from bokeh.resources import INLINE
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex
from matplotlib.image import imsave
from numpy.typing import NDArray

from lsmlib.core.study import MAPPED
from lsmlib.maps.files import colour_scale
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface
from lsmlib.plots.canvas import Canvas

SWITCH = "layers.forEach((layer, k) => { layer.visible = cb_obj.active.includes(k) })"


def explorer_html(classes: ClassMap, surfaces: Mapping[str, Surface]) -> str:
    """Return a frame with layers for the classes, the surfaces and the landslides."""
    study = classes.surface.study
    canvas = Canvas.of(study, 1000)
    plot = figure(match_aspect=True, height=470, sizing_mode="stretch_width", tools="pan,reset")
    plot.add_tools("wheel_zoom", "zoom_in", "zoom_out")
    plot.toolbar.logo = None
    plot.axis.visible = plot.grid.visible = False
    plot.title = "SYNTHETIC: not a real place" if study.synthetic else "North is up"
    layers = {
        "classes": _layer(plot, canvas, classes.colours[classes[canvas.part].astype(int) - 1])
    }
    keys = [_key("Classes", dict(zip(classes.names, classes.colours, strict=True)))]
    for kind, surface in surfaces.items():
        colours, low, high = colour_scale(kind, surface)
        scale = ScalarMappable(Normalize(low, high), colours)
        layers[kind] = _layer(plot, canvas, scale.to_rgba(surface.layer[canvas.part]))
        layers[kind].visible = False
        ends = ("outside", "inside") if kind == "applicability" else (f"{low:.2g}", f"{high:.2g}")
        keys.append(
            _key(kind.capitalize(), dict(zip(ends, colormaps[colours]([0.0, 1]), strict=True)))
        )
    x, y = study.landslide_places().T
    layers["landslides"] = plot.scatter(x, y, size=3, color="#00b0f0", line_color=None)
    boxes = CheckboxGroup(labels=list(layers), active=[0, len(layers) - 1], inline=True)
    boxes.stylesheets = [".bk-input-group { flex-wrap: wrap; }"]
    boxes.js_on_change("active", CustomJS(args={"layers": list(layers.values())}, code=SWITCH))
    legend = Div(text="<br>".join(keys), disable_math=True)
    page = file_html(column(boxes, plot, legend, sizing_mode="stretch_width"), INLINE, "Map")
    style = "width:100%;height:610px;border:0;background:white"
    return f'<iframe title="Map to pan and zoom" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _layer(plot: Any, canvas: Canvas, colours: NDArray) -> Any:
    if canvas.points is not None:
        shown = canvas.status == MAPPED
        fills = [to_hex(colour) for colour in colours[shown]]
        return plot.scatter(*canvas.points[shown].T, size=5, color=fills)
    file = BytesIO()
    imsave(file, canvas.picture(colours), format="jpeg", pil_kwargs={"quality": 90})
    west, south, east, north = map(float, canvas.bounds)
    url = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    return plot.image_url([url], west, north, east - west, north - south)


def _key(title: str, colours: Mapping[str, Any]) -> str:
    swatches = (f'<span style="color:{to_hex(c)}">■</span> {name}' for name, c in colours.items())
    return f"<b>{title}:</b> {' '.join(swatches)}"
