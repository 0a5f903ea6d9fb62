"""The `survey-lib` command."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import NoReturn

from survey_lib.commands import chain
from survey_lib.commands.codebook import write_codebook
from survey_lib.commands.exercises import write_exercises

CODEBOOK = "draft how each column of a file is read, as TOML to correct and pass to --declare"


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
    shorten.add_argument("data", metavar="FILE", help="CSV, TSV, Excel, SPSS or Stata")
    shorten.add_argument(
        "--questions", type=length, default=0, metavar="K", help="the length (default: as recommended)"
    )
    for flag, name, meaning in [("--require", "required", "always ask"), ("--never-ask", "excluded", "only predict")]:
        shorten.add_argument(
            flag, dest=name, action="append", default=[], metavar="COLUMN", help=f"{meaning} this; repeatable"
        )
    codebook = commands.add_parser("codebook", help=CODEBOOK, description=CODEBOOK, allow_abbrev=False)
    codebook.add_argument("data", metavar="FILE", help="CSV, TSV, Excel, SPSS or Stata")
    codebook.add_argument(
        "--out", metavar="TOML", help="where to write it, or - to print it (default: FILE's name.toml)"
    )
    for sub in (reproduce, shorten, codebook):
        sub.add_argument("--declare", default="", metavar="TOML", help="the file's columns, scales and missing codes")

    command("exercises", "write the student copies of the notebooks", "exercises")
    return top


def length(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("a form asks at least 1 question")
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    command = options.pop("command")
    try:
        if command == "exercises":
            written, kept = write_exercises(options["out"])
            print(f"Wrote {len(written)} notebooks. Start with: jupyter lab {Path(options['out']) / '00_index.ipynb'}")
            for name in kept:
                print(f"Kept your {name}; delete it to get a fresh copy.")
        elif command == "codebook":
            write_codebook(**options)
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the notebooks read the file again, and report what they doubt
                getattr(chain, command)(**options)
            print(f"Open {Path(options['out']) / 'report.html'}")
    except (ValueError, OSError, chain.NotebookError) as error:
        print(f"survey-lib: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("survey-lib: stopped; the same command resumes from the finished trials", file=sys.stderr)
        return 130
    return 0
