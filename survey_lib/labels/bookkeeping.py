"""The columns that a form saves beside its answers. None of them is a question."""

import pandas as pd

COLUMNS = ("_id", "_form", "_started", "_ended", "_finished", "_probes", "_declined", "_interview", "_corrections")
RECORD = "survey-lib|"  # opens the cell in which a platform exports a whole interview
SET_ASIDE = ("repeat", "rejected", "discarded")  # under `_finished`: interviews that are not even learned from


def without_set_aside(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[~frame["_finished"].isin(SET_ASIDE)] if "_finished" in frame else frame


def require_full_questionnaire(frame: pd.DataFrame) -> None:
    if "_probes" in frame.columns:
        raise ValueError("these are a form's answers, too thin to fit alone: fit first_wave.pool(answers) instead")
