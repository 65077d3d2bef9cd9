"""Warnings that come with a cure."""

from collections.abc import Mapping
from typing import Self


class Finding(str):
    """A warning's sentence, with the change to the table's choices that cures it.

    It goes wherever a warning goes, ahead of the others. The window also offers the cure, if it has a title.
    """

    cure_title: str
    cure: Mapping[str, object]

    @classmethod
    def of(cls, sentence: str, cure_title: str = "", **cure: object) -> Self:
        finding = cls(sentence)
        finding.cure_title, finding.cure = cure_title, cure
        return finding
