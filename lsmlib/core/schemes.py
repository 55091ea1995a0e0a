"""The kinds of fold. Settings name them without loading scikit-learn."""

from typing import Literal

Scheme = Literal["random", "spatial", "within zones"]
