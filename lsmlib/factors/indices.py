"""Indices of climate and of land use, which the Xiaojin and Yunyang papers take as factors."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.errors import InputError
from lsmlib.core.grid import unmasked
from lsmlib.factors.terrain import box_mean, radius_in_cells

_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def hails(equivalents: ArrayLike, cell_size: float, radius: float = 500) -> NDArray:
    """Return the human activity intensity of the land surface (HAILS), in percent.

    It is the area of construction land that the land uses round a cell are equivalent to, over
    their whole area (Xu et al. 2016).

    Parameters
    ----------
    equivalents
        Each cell's land use as a share of construction land, from 0 to 1; NaN if unknown.
    cell_size
        In metres.
    radius
        Half the side of the square round a cell, in metres.

    Examples
    --------
    >>> hails([[1, 0.2, 0]], 100, 100).round().tolist()
    [[60.0, 40.0, 10.0]]
    """
    values = np.asarray(unmasked(equivalents), np.float32)
    if values.ndim != 2 or ((values < 0) | (values > 1)).any():
        raise InputError("The equivalents must be a raster of shares from 0 to 1.")
    return 100 * box_mean(values, radius_in_cells(radius, cell_size), True)


def aridity(temperature: ArrayLike, rain: ArrayLike) -> NDArray:
    r"""Return the aridity of Chinese climate maps, :math:`K = 0.16 \sum t / r`.

    The sum is of the daily mean temperatures of at least 10 °C, and r is the rain of those days.
    A month counts whole, by its mean. Under 1 is humid; without a warm month it is NaN.

    Parameters
    ----------
    temperature
        The twelve monthly means in °C, along the first axis.
    rain
        The twelve monthly sums in mm, likewise.

    Examples
    --------
    >>> aridity([20] * 12, [100] * 12).round(3).item()  # 0.16 × 365 × 20 / 1200
    0.973
    """
    heat, water = _months(temperature, rain)
    with np.errstate(divide="ignore", invalid="ignore"):
        return 0.16 * (_DAYS * heat).sum(-1, where=~(heat < 10)) / water.sum(-1, where=heat >= 10)


def moisture_index(temperature: ArrayLike, rain: ArrayLike) -> NDArray:
    """Return Thornthwaite's moisture index, 100 (P / PE − 1).

    P is the year's rain, and PE its potential evapotranspiration by Thornthwaite (1948), with
    days of twelve hours. Above 0 is humid; without a month above freezing it is NaN.

    Parameters
    ----------
    temperature
        The twelve monthly means in °C, along the first axis.
    rain
        The twelve monthly sums in mm, likewise.

    Examples
    --------
    At 26.5 °C, a month of 30 days evaporates about 135 mm.

    >>> round(moisture_index([26.5] * 12, [275] * 12).item(), -1)
    100.0
    """
    heat, water = _months(temperature, rain)
    heat = heat.clip(0)
    index = ((heat / 5) ** 1.514).sum(-1, keepdims=True)
    power = np.polyval([6.75e-7, -7.71e-5, 1.792e-2, 0.49239], index)
    with np.errstate(invalid="ignore"):
        potential = 16 * (10 * heat / index) ** power @ (_DAYS / 30)
    return 100 * (water.sum(-1) / potential - 1)


def _months(*arrays: ArrayLike) -> list[NDArray]:
    found = [np.atleast_1d(np.asarray(unmasked(values), float)) for values in arrays]
    if any(len(values) != 12 for values in found):
        raise InputError("Give twelve months of temperature and of rain, along the first axis.")
    return list(np.broadcast_arrays(*(np.moveaxis(values, 0, -1) for values in found)))
