"""Gathers the licences of everything bundled into one folder, with an index."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path
from string import Template
from typing import NamedTuple

from common import PACKAGING, place

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)
COMMON_TEXTS = Path("/usr/share/common-licenses")
# These wheels carry no licence text. The LGPL is written as an addition to the GPL, so Qt needs both.
SUPPLIED_TEXTS = {
    "PySide6_Essentials": ("LGPL-3", "GPL-3"),
    "shiboken6": ("LGPL-3", "GPL-3"),
    "arro3-core": ("Apache-2.0",),
    "arro3-io": ("Apache-2.0",),
}


class Component(NamedTuple):
    name: str
    version: str
    texts: dict[Path, Path]  # where each file is, by its name in the component's folder


# NumPy's and SciPy's wheels name its licence, but lack the text.
QUADMATH = Component(
    "libquadmath", "(inside NumPy and SciPy)", {Path("LGPL-2.1.txt"): COMMON_TEXTS / "LGPL-2.1"}
)
INTER = Component(
    "Inter", "(the font)", {Path("OFL.txt"): PACKAGING.parent / "resources" / "fonts" / "OFL.txt"}
)


def gather(folder: Path, conda: Path, packages: Path) -> None:
    components = [*_conda_components(conda), *_wheel_components(packages), QUADMATH, INTER]
    (qt,) = (one.version for one in components if one.name == "PySide6_Essentials")
    notice = Template((PACKAGING / "licences.txt").read_text(encoding="utf-8"))
    lines = [notice.substitute(qt=qt, qt_series=".".join(qt.split(".")[:2]))]
    for name, version, texts in components:
        if not texts:
            raise SystemExit(f"{name} comes with no licence text. Give it one in packaging/licences.py.")
        for target, source in texts.items():
            place(source, folder / name / target)
        lines.append(f"    {name} {version}")
    (folder / "README.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _conda_components(conda: Path) -> Iterator[Component]:
    for file in sorted(conda.glob("conda-meta/*.json")):
        record = json.loads(file.read_bytes())
        folder = Path(record["extracted_package_dir"], "info", "licenses")
        texts = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
        yield Component(record["name"], record["version"], texts)


def _wheel_components(packages: Path) -> Iterator[Component]:
    for wheel in sorted(distributions(path=[str(packages)]), key=lambda wheel: wheel.name.lower()):
        if wheel.name in SUPPLIED_TEXTS:
            texts = {Path(f"{name}.txt"): COMMON_TEXTS / name for name in SUPPLIED_TEXTS[wheel.name]}
            yield Component(wheel.name, wheel.version, texts)
        elif wheel.name not in (
            "bvdesk",
            "latex2mathml",
        ):  # licences.txt has the notice that the latter lacks
            yield Component(wheel.name, wheel.version, _wheel_texts(wheel, packages))


def _wheel_texts(wheel: Distribution, packages: Path) -> dict[Path, Path]:
    return {
        # Without the first folder, to keep Windows paths short.
        Path(*file.parts[1:]): packages / file
        for file in wheel.files or ()
        if LICENCE_FILE.search(str(file)) and file.suffix != ".py" and (packages / file).is_file()
    }
