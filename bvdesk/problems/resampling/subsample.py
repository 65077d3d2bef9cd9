"""One learning set a round, drawn without replacement."""

from bvdesk.problems.resampling.base import Resampler


class Subsample(Resampler):
    """One learning set a round. It allows any learning size, but the sets of different rounds overlap."""

    name = "subsample"
    summary = "overlapping sets of any size"
    remark = (
        "Overlapping learning sets resemble each other, so the variance comes out too low. "
        "The disjoint protocol is unbiased."
    )
