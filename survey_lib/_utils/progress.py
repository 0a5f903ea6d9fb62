"""Progress bars, for a terminal or a notebook."""

import os
import sys
from typing import Any

from tqdm import tqdm

TEXT_PROGRESS = "SURVEY_LIB_TEXT_PROGRESS"  # 1 when a notebook's progress should reach a terminal, and 0 for none


def _reaches_a_terminal() -> bool:
    return "ipykernel" not in sys.modules or TEXT_PROGRESS in os.environ


def say(line: str) -> None:
    """Explain a wait, above any bar."""
    if _reaches_a_terminal() and os.environ.get(TEXT_PROGRESS) != "0":
        tqdm.write(line, file=sys.stderr)


def bar(total: int, unit: str, **options: Any) -> Any:
    options |= {"total": total, "unit": unit, "leave": False}
    if _reaches_a_terminal():
        return tqdm(mininterval=1, disable=os.environ.get(TEXT_PROGRESS) == "0", **options)
    from IPython.display import display
    from tqdm.notebook import tqdm as widget_bar

    # Shown as a widget alone, with no text for nbval to compare: a cached run shows no bar at all.
    widget = widget_bar(display=False, **options)
    widget.displayed = True
    display(widget.container, include=["application/vnd.jupyter.widget-view+json"])
    return widget
