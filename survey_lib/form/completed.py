"""Each respondent's answers and scores, filled in by the model, and marked as asked or predicted."""

import numpy as np
import pandas as pd

from survey_lib.form.fieldwork import corrected, marked
from survey_lib.form.form import Form
from survey_lib.labels import bookkeeping
from survey_lib.responses import levels_for

SOURCES = ["asked", "predicted", "declined, so predicted", "does not apply", "corrected"]


def completed(form: Form, answers: pd.DataFrame) -> pd.DataFrame:
    """Beside each question and score is a column that gives its source. A score also has its standard error."""
    model = form.model
    constraints = model.constraints_.narrowed(scores=form.scores)
    asked = given = levels_for(answers, model.questions_)
    if "_corrections" in answers:
        given = np.where(asked >= 0, asked, corrected(answers["_corrections"], model.questions_))
    codes = constraints.completed(given, model.expected(given))
    declined = marked(answers["_declined"], given.shape[1]) if "_declined" in answers else False
    source = np.select([asked >= 0, given >= 0, np.isnan(codes), declined], [0, 4, 3, 2], 1)

    columns: list[tuple] = [(name, answers[name].to_numpy()) for name in bookkeeping.COLUMNS[1:5] if name in answers]
    if scores := constraints.scores:
        scored = constraints.estimate_scores(given, map(model.condition, given))
        for s, name in enumerate(scores.names):
            whole = np.where(np.isnan(scored[:, s, 0]), 3, (asked[:, scores.members[s]] < 0).any(axis=1))
            columns += [(name, scored[:, s, 0].round(3)), (f"{name} (standard error)", scored[:, s, 1].round(3))]
            columns.append((f"{name} (source)", pd.Categorical.from_codes(whole, SOURCES)))
    for j, name in enumerate(model.names_):
        columns += [
            (name, codes[:, j].round(3)),
            (f"{name} (source)", pd.Categorical.from_codes(source[:, j], SOURCES)),
        ]
    return pd.concat([pd.Series(values, answers.index, name=name) for name, values in columns], axis=1)
