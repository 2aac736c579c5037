"""The ways to separate, and the choice between them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from annotator.errors import AnnotatorError
from annotator.model.settings import Scheme
from annotator.separation import lcmv, mixture, unmixing
from annotator.separation.excerpt import Excerpt
from annotator.separation.grid import Grid
from annotator.spatial.stft import Spectra


class Design(NamedTuple):
    separate: Callable[[Excerpt, Sequence[int]], Spectra]
    grid: Grid
    most_channels: int
    """Time and memory grow with the square of the channels, so a large array is thinned."""


def choose_separator(scheme: Scheme, *, speakers: int, channels: int) -> Design:
    if scheme is Scheme.AUTO:
        return Design(mixture.separate, Grid(mixture.FRAME_SIZE), 4)
    if scheme is Scheme.UNMIXING or (scheme is Scheme.PUBLISHED and speakers > channels):
        return Design(unmixing.separate, Grid(unmixing.FRAME_SIZE), 8)
    if speakers > channels:
        raise AnnotatorError(
            f"The LCMV beamformer needs a microphone for each speaker, but there are {speakers} "
            f"speakers and {channels} microphones. Choose another scheme."
        )
    return Design(lcmv.separate, Grid(lcmv.FRAME_SIZE), max(8, speakers))
