"""A figure's pixels, and their PNG. At 300 dpi, the usual ways take most of a small run's time."""

import struct
from io import BytesIO
from typing import Any

import numpy as np
from isal import isal_zlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from PIL import Image


def drawn(figure: Figure, dpi: float) -> NDArray:
    """Return a figure's rows of RGBA, cropped to what it holds.

    ``bbox_inches="tight"`` would give the same, but draws all of it twice.
    """
    engine, before, file = figure.get_layout_engine(), figure.dpi, _Kept()
    try:
        figure.dpi = dpi
        if engine:
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(file, format="raw", dpi=dpi, bbox_inches=figure.get_tightbbox().padded(0.1))
    finally:
        figure.dpi = before
        figure.set_layout_engine(engine)
    return file.pixels


class _Kept(BytesIO):
    def write(self, pixels: Any) -> int:
        self.pixels = np.asarray(pixels)
        return self.pixels.size


def png(pixels: NDArray, dpi: float) -> bytes:
    """Return rows of RGBA as PNG, each as its change from the last: 15 times Pillow's speed."""
    (height, width, _), rows = pixels.shape, pixels.reshape(len(pixels), -1)
    lines = np.empty((height, 1 + 4 * width), np.uint8)
    lines[:, 0], lines[0, 1:] = 2, rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0),
        b"pHYs" + struct.pack(">2IB", *[round(dpi / 0.0254)] * 2, 1),
        b"IDAT" + isal_zlib.compress(lines.data, 1),
        b"IEND",
    )
    framed = ((len(c) - 4).to_bytes(4) + c + isal_zlib.crc32(c).to_bytes(4) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def show_cells(axes: Axes, colours: NDArray, bounds: tuple[float, ...]) -> None:
    """Draw rows of RGB bytes, from the north, between west, south, east and north."""
    (west, south, east, north), image = bounds, _Cells(axes, interpolation="none", origin="upper")
    image.set_data(colours)
    image.set_clip_path(axes.patch)
    image.set_extent((west, east, south, north))
    axes.add_image(image)
    axes.set_aspect(1)


class _Cells(AxesImage):
    """Gives each pixel the cell under its middle. Matplotlib would go through floats for that."""

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        whole = self.get_window_extent(renderer)
        seen = Bbox.intersection(whole, self.get_clip_box() or whole)
        if unsampled or magnification != 1 or seen is None or min(*seen.size, *whole.size) < 1:
            return super().make_image(renderer, magnification, unsampled)
        opaque = Image.fromarray(np.asarray(self.get_array())).convert("RGBA")
        cells = np.asarray(opaque).view(np.uint32)[::-1, :, 0]
        corner, ends = seen.get_points().round().astype(int)
        for axis, k in ((1, 0), (0, 1)):
            shares = (np.arange(corner[k], ends[k]) + 0.5 - whole.p0[k]) / whole.size[k]
            cells = cells.take((shares * cells.shape[axis]).astype(int), axis, mode="clip")
        return cells[..., None].view(np.uint8), *corner.tolist(), None
