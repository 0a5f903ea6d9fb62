"""Commands for the user to copy."""

import os
import shlex
import subprocess


def command_line(*arguments: object) -> str:
    """A `survey-lib` command, quoted as this system's shell needs."""
    words = ["survey-lib", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
