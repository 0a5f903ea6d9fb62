"""`python -m survey_lib` is the `survey-lib` command, for when that is not on the path."""

from survey_lib.commands.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
