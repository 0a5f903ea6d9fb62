"""How often a short form finds a voter's best match. It writes figures/parties.csv and figures/matches.csv.

The profiles are the average answers of each party's supporters in `ces2018`, as in notebook 16 and on the site.
"""

from pathlib import Path

import pandas as pd

from survey_lib import load_dataset
from survey_lib.outputs import csv_bytes
from survey_lib.study.stored import policy_model
from survey_lib.validation import Validation
from survey_lib.validation.purposes import best_match_found

FIGURES = Path(__file__).parents[1] / "figures"
NAMES = {"Democrat": "Democrats", "Republican": "Republicans", "Other": "Independents and others"}

if __name__ == "__main__":
    survey = load_dataset("ces2018")
    survey = survey.select([survey.names.index(name) for name in policy_model().names_])
    parties = survey.to_frame().groupby(survey.people["party"].map(NAMES)).mean().round(2)
    (FIGURES / "parties.csv").write_bytes(csv_bytes(parties.reset_index()))

    validation, rows = Validation(survey, tested=len(survey), probes=0), []
    for length in (1, 3, 5, 10, 20):
        adaptive, fixed = validation.outcome(length).asked, validation.fixed(length).asked
        ways = {"adaptive": (adaptive, True), "fixed": (fixed, True), "fixed alone": (fixed, False)}
        found = {way: best_match_found(validation, asked, parties, predict) for way, (asked, predict) in ways.items()}
        rows.append({"length": length, **found})
    (FIGURES / "matches.csv").write_bytes(csv_bytes(pd.DataFrame(rows).round(3)))
