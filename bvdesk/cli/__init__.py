"""The command line. Each command imports what it needs, so that `run` needs no display and starts quickly."""

import argparse
import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from bvdesk.cli.own_process import tune_process
from bvdesk.cli.terminal import spell_out_missing_letters, tell
from bvdesk.errors import InputError
from bvdesk.files import shown_name
from bvdesk.version import VERSION

COMMANDS = ("open", "run", "diagnose", "predict", "list", "handout", "collect", "slides")
_TABLE_OPTIONS = {
    "target": ("COLUMN", "the column to predict; default: the last"),
    "task": ("regression|classification", "default: as the target suggests"),
    "protocol": ("full|disjoint", "default: full, the model that learns from all the rows"),
    "split": (
        "auto|shuffled",
        "auto, the default, keeps dependent rows apart; also row_order, clusters, prefix",
    ),
    "group": ("COLUMN", "rows that share its value stay together; may be repeated"),
    "time": ("COLUMN", "learn from earlier rows, and test on later ones"),
    "weight": ("COLUMN|balanced", "how much each case's loss counts"),
    "test": ("TABLE", "a second table: the test cases"),
    "scale": ("log", "learn the logarithm of a positive target"),
    "positive": ("CLASS", "the class to find; default: the rarer of two"),
    "miss_cost": ("COST", "of missing such a case, where a false alarm costs 1"),
    "missing": ("[COLUMN=]MARKER", 'a word or number that means no value; may be repeated; "" for none'),
    "type": ("COLUMN=TYPE", "number, text or date; may be repeated"),
    "ignore": ("COLUMN", "a column that is no input; may be repeated"),
    "keep": ("COLUMN", "an input that would be set aside; may be repeated"),
    "duplicates": ("drop", "leave out rows that copy an earlier one"),
    "merged": ("fill", "give a merged cell's value to all that it covers"),
    "hidden": ("skip", "leave out the rows and columns that a workbook hides"),
    "sheet": ("NAME", "of a workbook"),
    "encoding": ("NAME", "of a text, SPSS or Stata file, such as cp1251"),
    "separator": ("MARK", "one character, tab or space"),
    "decimal": ("point|comma", "the decimal mark"),
    "date_order": ("day_first|month_first|year_first", "in dates such as 01/02/03"),
    "header_row": ("LINE", "the line that names the columns; 0 for none"),
}


_READING_OPTIONS = (
    "merged",
    "hidden",
    "sheet",
    "encoding",
    "separator",
    "decimal",
    "date_order",
    "header_row",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _parser() -> _Parser:
    parser = _Parser(
        prog="bvdesk",
        description="See how a learner's error splits into noise, bias and variance. "
        "With no command, opens the window, on FILE if one is given.",
    )
    parser.add_argument("--version", action="version", version=f"bvdesk {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    what = "an experiment, saved work, a table, or a lesson's id"
    consent = "import and run estimators from outside scikit-learn that the file names"

    window = commands.add_parser("open", help="open the window")
    window.add_argument("file", nargs="?", metavar="FILE|LESSON", help=what)
    window.add_argument(
        "--screenshot", type=Path, metavar="OUT.png", help="run to the end, save the window, quit"
    )
    window.add_argument("--allow-import", action="store_true", help=consent)

    run = commands.add_parser("run", help="run without a display, and print the table")
    diagnose = commands.add_parser(
        "diagnose", help="say how good each learner is with all the rows, and what would help"
    )
    endings = (
        ".csv .xlsx .md .tex .json (table), .png .svg .pdf (figure), .html (report), .bvdesk (saved work)"
    )
    for command in (run, diagnose):
        command.add_argument("file", metavar="FILE|LESSON", help=what)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
        command.add_argument(
            "--scheduler", metavar="ADDRESS", help="fit on this Dask cluster; needs Dask installed"
        )
        command.add_argument("--allow-import", action="store_true", help=consent)
        written = endings + ", .gif (animation)" * (command is run)
        command.add_argument(
            "--out", type=Path, action="append", default=[], metavar="PATH", help=f"write {written}"
        )
    diagnose.set_defaults(view=None, reread_table=False)
    for command in (run, diagnose):
        command.add_argument(
            "--learning-sets", type=int, metavar="M", help="replace the budget; saved work goes on to it"
        )
        command.add_argument("--loss", help="replace the loss: squared, poisson, zero_one, log or brier")
    run.add_argument(
        "--reread-table", action="store_true", help="saved work takes its table's file, not its own copy"
    )
    run.add_argument("--view", help="the figure to write: fits, pointwise, tradeoff, compare, cases, …")
    run.add_argument(
        "--pointwise", action="store_true", help="tables and JSON hold the terms at each test case"
    )

    for command in (window, run, diagnose, _add_predict(commands, consent)):
        _add_table_options(command)

    _add_lab_commands(commands)

    listing = commands.add_parser("list", help="list what a file can name")
    listing.add_argument("what", choices=("problems", "learners", "lessons"))
    listing.add_argument("--json", action="store_true", help="print JSON, with each parameter")
    return parser


def _add_predict(commands: Any, consent: str) -> _Parser:
    predict: _Parser = commands.add_parser("predict", help="score new rows with the best learner of a table")
    predict.add_argument("file", metavar="FILE", help="saved work, an experiment, or a table")
    predict.add_argument(
        "new",
        type=Path,
        metavar="NEW",
        help=(
            "a table with the same inputs; unless FILE is a table, --encoding and the like are about this one"
        ),
    )
    predict.add_argument(
        "--out", dest="scored", type=Path, required=True, metavar="PATH", help="write .csv or .xlsx"
    )
    predict.add_argument("--learner", metavar="NAME", help="default: the best")
    predict.add_argument(
        "--level", type=float, default=0.9, help="the chance that an interval holds; default: 0.9"
    )
    predict.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
    predict.add_argument("--loss", help="replace the loss that ranks the learners")
    predict.add_argument("--allow-import", action="store_true", help=consent)
    predict.set_defaults(view=None, reread_table=False, out=[], learning_sets=None, scheduler=None)
    return predict


def _add_lab_commands(commands: Any) -> None:
    handout = commands.add_parser(
        "handout", help="write the students' copy of a lesson, with no answers in it"
    )
    handout.add_argument("lesson", metavar="LESSON", help="a lesson's file or id")
    handout.add_argument("--out", type=Path, required=True, metavar="FILE.toml")
    collect = commands.add_parser("collect", help="mark a folder of students' saved work")
    collect.add_argument("folder", type=Path, metavar="FOLDER", help="its subfolders are read too")
    collect.add_argument("--key", required=True, metavar="LESSON", help="the lesson with its answers")
    collect.add_argument("--out", type=Path, required=True, metavar="MARKS.xlsx")
    collect.add_argument(
        "--feedback", type=Path, metavar="FOLDER", help="write a page for each student there"
    )
    slides = commands.add_parser("slides", help="write a lecture or a lesson as a PDF, one slide a page")
    slides.add_argument("lecture", metavar="LECTURE|LESSON", help="geurts, bishop, or a lesson's file or id")
    slides.add_argument("--out", type=Path, required=True, metavar="FILE.pdf")


def _add_table_options(command: argparse.ArgumentParser) -> None:
    table = command.add_argument_group("for a table, or an experiment on one")
    for key, (value, help) in _TABLE_OPTIONS.items():
        action = "append" if key in ("group", "missing", "type", "ignore", "keep") else "store"
        read: Any = {"test": os.path.abspath, "miss_cost": float}.get(key, str)
        table.add_argument(f"--{key.replace('_', '-')}", action=action, type=read, metavar=value, help=help)


def _table_changes(options: argparse.Namespace) -> dict[str, object]:
    from bvdesk.tables.settings import typed_markers

    changes = {key: value for key in _TABLE_OPTIONS if (value := getattr(options, key)) is not None}
    if "missing" in changes:
        changes["missing"] = typed_markers(changes["missing"])
    if typed := [text.rpartition("=") for text in changes.pop("type", ())]:
        if not all(name for name, _, _ in typed):
            raise InputError('must name a column and its type, as in "postcode=text".', ("--type",))
        changes["types"] = {name: kind for name, _, kind in typed}
    return changes


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "open")
    if arguments is None:
        tune_process()
    spell_out_missing_letters()
    try:
        options = _parser().parse_args(words)
        commands = dict(
            zip(COMMANDS, (_open, _run, _run, _run, _list, _handout, _collect, _slides), strict=True)
        )
        status = commands[options.command](options)
        if sys.stdout is not None:
            sys.stdout.flush()
        return status
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("Stopped.", 1)
    except MemoryError:
        return _fail("The machine ran out of memory. Reduce test_size, learning_size or the sweep.", 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        return 1
    finally:
        if arguments is None:  # the program ends, and a Ctrl+C in a library's clean-up would show a traceback
            signal.signal(signal.SIGINT, signal.SIG_DFL)


def _fail(message: str, status: int) -> int:
    tell(message)
    return status


def _open(options: argparse.Namespace) -> int:
    from bvdesk.gui.system import missing_requirement

    if reason := missing_requirement(headless_is_fine=options.screenshot is not None):
        return _fail(reason, 1)
    gc.disable()  # it only slows the imports; the window collects on its own thread
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")  # looking for them reads every package's files
    # Once Qt is loaded, it reads the source of every module that is imported. So these come first.
    import bvdesk.engine.driver
    import bvdesk.export.outputs
    import bvdesk.storage.opening  # noqa: F401
    from bvdesk.gui.application import launch

    return launch(options.file, options.screenshot, options.allow_import, _table_changes(options))


def _run(options: argparse.Namespace) -> int:
    from bvdesk.cli.running import run
    from bvdesk.storage.opening import is_table

    changes = _table_changes(options)
    if options.command == "predict":  # saved work and experiments already say how their table is read
        keys = () if is_table(Path(options.file)) else _READING_OPTIONS
        options.reading = {key: changes.pop(key) for key in keys if key in changes}
    return run(options, changes)


def _handout(options: argparse.Namespace) -> int:
    from bvdesk.storage.lesson_files import read_lesson, write_handout
    from bvdesk.storage.opening import find

    source = find(options.lesson)
    for warning in write_handout(options.out, read_lesson(source), source):
        tell(warning)
    print(f"Wrote {shown_name(options.out)}.")
    return 0


def _collect(options: argparse.Namespace) -> int:
    from bvdesk.export.marks_workbook import collect_into, outcome
    from bvdesk.storage.opening import find

    collected = collect_into(options.out, options.folder, find(options.key), options.feedback)
    for file, reason in collected.refused.items():
        tell("".join(filter(str.isprintable, f"{file}: {reason}")))
    print(outcome(collected, options.out, options.feedback))
    return 0


def _slides(options: argparse.Namespace) -> int:
    from bvdesk.gui.system import missing_requirement
    from bvdesk.storage.lectures import lecture_named

    lecture = lecture_named(options.lecture)
    if sys.platform == "linux":  # elsewhere, only the system's own platform has its fonts
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if reason := missing_requirement(headless_is_fine=True):
        return _fail(reason, 1)
    from PySide6.QtGui import QGuiApplication

    from bvdesk.gui.files.printed_slides import write_slides

    _application = QGuiApplication.instance() or QGuiApplication([])  # Qt's fonts need one
    print(write_slides(options.out, lecture))
    return 0


def _list(options: argparse.Namespace) -> int:
    entries = _lessons() if options.what == "lessons" else _kinds(options.what)
    if options.json:
        print(json.dumps(entries, indent=1))
        return 0
    width = max(len(entry["id"]) for entry in entries) + 2
    for entry in entries:
        print(f"{entry['id']:{width}}{entry.get('summary') or entry['title']}")
        if entry.get("parameters"):
            print(f"{'':{width}}  keys: {', '.join(declared['name'] for declared in entry['parameters'])}")
    return 0


def _lessons() -> list[dict[str, Any]]:
    from bvdesk.storage.lesson_files import built_in_folder, read_lessons

    lessons = read_lessons([built_in_folder()])[0]
    return [
        {"id": path.stem, "title": lesson.title, "chapter": lesson.topic, "topic": lesson.topic}
        for path, lesson in lessons.items()
    ]


def _kinds(what: str) -> list[dict[str, Any]]:
    from bvdesk.learners.catalogue import LEARNERS
    from bvdesk.problems.catalogue import PROBLEMS

    return [
        {
            "id": kind,
            "title": cls.title,
            "summary": cls.summary,
            "parameters": [
                {
                    "name": name,
                    "help": declared.help,
                    "allowed": declared.allowed(),
                    "required": cls.model_fields[name].is_required(),
                    "default": None
                    if cls.model_fields[name].is_required()
                    else cls.model_fields[name].default,
                }
                for name, declared in cls.parameters().items()
            ],
        }
        for kind, cls in (PROBLEMS if what == "problems" else LEARNERS).items()
    ]
