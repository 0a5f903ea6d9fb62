"""The `survey-lib` command."""

import argparse
import io
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

# Each command's module, which is imported only when it is wanted.
MODULES = {
    "reproduce": "reproduce", "shorten": "own_survey", "estimate": "own_survey", "codebook": "codebook",
    "exercises": "exercises", "slides": "slides", "assignment": "grading", "marks": "grading",
}  # fmt: skip
CODEBOOK = "draft how each column of a file is read, as TOML to correct and pass to --declare"
FORMATS = "CSV, TSV, Excel, SPSS, Stata, SAS or R"
MARKS = "run the students' notebooks, and write marks.csv"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"survey-lib: {message} (see --help)\n")


def parser() -> Parser:
    top = Parser(
        prog="survey-lib", description="Ask a few well-chosen questions and predict the rest.", allow_abbrev=False
    )
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, out: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--out", default=out, metavar="DIR", help=f"where to write (default: {out})")
        return sub

    reproduce = command("reproduce", "run the notebooks: the paper's figures, the verdicts and a report", "results")
    reproduce.add_argument(
        "--data", default="epi", metavar="NAME_OR_FILE", help="epi, ces2018, bfi, movielens, simulated or a file"
    )
    for flag, default, meaning in [
        ("--trials", 20, "training samples"),
        ("--targets", 25, "interviews for each sample"),
        ("--train-size", 499, "respondents in a training sample"),
        ("--seed", 0, "seed of the samples"),
        ("--jobs", 0, "processes; 0 is one for each core"),
    ]:
        reproduce.add_argument(flag, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})")
    reproduce.add_argument("--only", metavar="NOTEBOOK", help="run one notebook, named by its number or name")
    reproduce.add_argument("--scheduler", default="", metavar="ADDRESS", help="send trials to this Dask cluster")

    shorten = command("shorten", "from your own answers to a report, a model and a branching form", "shortened")
    shorten.add_argument("data", metavar="FILE", help=FORMATS)
    shorten.add_argument(
        "--for",
        dest="purpose",
        type=str.lower,
        choices=["people", "population", "both"],
        help="to give each person their result, to publish figures, or some of each (default: both)",
    )
    shorten.add_argument(
        "--match",
        dest="profiles",
        default="",
        metavar="FILE",
        help="for people: rank these profiles, each a row with its name and then its answers",
    )
    shorten.add_argument(
        "--questions", type=length, default=0, metavar="K", help="the length (default: as recommended)"
    )
    for flag, name, meaning in [("--require", "required", "always ask"), ("--never-ask", "excluded", "only predict")]:
        shorten.add_argument(
            flag, dest=name, action="append", default=[], metavar="COLUMN", help=f"{meaning} this; repeatable"
        )
    shorten.add_argument(
        "--probes", type=probes, metavar="N|all", help="for both: how many are drawn at random (default: a fifth)"
    )
    shorten.add_argument(
        "--min-per-score", type=int, default=0, metavar="N", help="ask at least this many of each score's questions"
    )
    shorten.add_argument(
        "--sample-size", type=length, default=1000, metavar="N", help="give margins of error for this many interviews"
    )
    shorten.add_argument(
        "--pool",
        action="append",
        default=[],
        metavar="CSV",
        help="also learn from this interviews.csv; repeatable",
    )

    estimate = command("estimate", "from a form's answers to toplines and crosstabs with intervals", "estimates")
    estimate.add_argument("folder", metavar="DIR", help="the folder that shorten wrote")
    estimate.add_argument("answers", nargs="+", metavar="ANSWERS", help="saved by the page, ODK, Kobo or SurveyJS")
    estimate.add_argument("--people", default="", metavar="FILE", help="your table of weights and background")
    estimate.add_argument("--id", dest="id_column", default="", metavar="COLUMN", help="its ids (default: its first)")
    estimate.add_argument("--weight", default="", metavar="COLUMN", help="its column of weights")
    estimate.add_argument("--by", action="append", default=[], metavar="COLUMN", help="crosstab by this; repeatable")
    estimate.add_argument(
        "--repeats", choices=["first", "count"], default="", help="of interviews under one id, count the first, or all"
    )

    codebook = commands.add_parser("codebook", help=CODEBOOK, description=CODEBOOK, allow_abbrev=False)
    codebook.add_argument("data", metavar="FILE", help=FORMATS)
    codebook.add_argument(
        "--out", metavar="TOML", help="where to write it, or - to print it (default: FILE's name.toml)"
    )
    for sub in (reproduce, shorten, codebook):
        sub.add_argument(
            "--declare", default="", metavar="FILE", help="its codebook (.toml), XLSForm or REDCap data dictionary"
        )
        for flag, value, meaning in [
            ("--columns", "NAME", "use only these, with * for any text"),
            ("--missing", "VALUE", "this means no answer; write NAME=VALUE for some columns only"),
        ]:
            sub.add_argument(flag, action="append", default=[], metavar=value, help=f"{meaning}; repeatable")

    command("exercises", "write the student copies of the notebooks, and their environment", "exercises")
    command("slides", "write the slides for a 75-minute lecture, from the notebooks", "slides")
    assignment = command("assignment", "write the graded assignment, and the students' copy of it", "assignment")
    assignment.add_argument("--seed", type=int, metavar="N", help="of the hidden respondents (default: a random one)")
    marks = commands.add_parser("marks", help=MARKS, description=MARKS, allow_abbrev=False)
    marks.add_argument("course", metavar="DIR", help="the folder that assignment wrote")
    marks.add_argument("submissions", metavar="SUBMISSIONS", help="holds a NAME.ipynb, or a folder NAME, for each")
    return top


def length(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def probes(text: str) -> int | str:
    return "all" if text.lower() == "all" else int(text)


def _declare_flags(options: dict) -> None:
    """With --columns or --missing, `declare` becomes the declarations themselves."""
    columns, missing = options.pop("columns", []), options.pop("missing", [])
    if columns or missing:
        from survey_lib.reading.declarations import from_file, with_flags

        options["declare"] = with_flags(from_file(options["declare"]), columns, missing)


def main(arguments: list[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    command = options.pop("command")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may have a letter that the console lacks
    # Being told to stop is treated like Ctrl-C, so that temporary copies of the answers are removed.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    stops = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]  # nohup ignores SIGHUP
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    try:
        _declare_flags(options)
        getattr(import_module(f"survey_lib.commands.{MODULES[command]}"), command)(**options)
    except (ValueError, OSError) as error:
        print(f"survey-lib: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        resumes = "; the same command resumes from the finished trials" * (command == "reproduce")
        print(f"survey-lib: stopped{resumes}", file=sys.stderr)
        return 130
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
    if command in ("reproduce", "shorten", "estimate"):
        print(f"Open {Path(options['out']) / 'report.html'}")
    return 0
