"""Take the survey yourself, in ipywidgets."""

import html
from collections.abc import Callable, Sequence
from functools import partial

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure

from survey_lib import diagrams, plots
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.responses import Responses

WIDGET = "application/vnd.jupyter.widget-view+json"


class SurveyWidget:
    """Answer, skip or undo, and watch the predictions move. `labels` name the questions in the picture."""

    def __init__(self, model: BayesianModel, others: Responses, labels: Sequence[str]) -> None:
        self.model, self.labels, self.interview = model, labels, model.interview()
        self.crowd = np.array([model.condition(levels).traits[0] for levels in others.levels[:500]])
        # Follow the questions that depend most on the traits.
        self.watched = np.argsort(-(model.question_traits_**2).sum(axis=1))[:12]
        self.prompt, self.status = widgets.HTML(), widgets.HTML()
        self.buttons = widgets.HBox(layout={"flex_flow": "row wrap"})
        self.picture = widgets.Image(format="png", layout={"max_width": "950px"})
        self.view = widgets.VBox([self.prompt, self.buttons, self.status, self.picture])
        self._refresh()

    def show(self) -> None:
        """The live widget, with a static picture for viewers that cannot run it."""
        alt = "Your position among the respondents, and your predicted answers. Run this cell to take the survey."
        plots.show(self.figure(), alt, {WIDGET: self.view._repr_mimebundle_()[WIDGET]})

    def figure(self) -> Figure:
        figure, (left, right) = plots.panels(2)
        mean, cov = self.interview.bayesian_belief.traits
        left.scatter(*self.crowd[:, :2].T, s=8, color=plots.GREY, alpha=0.4, linewidths=0)
        left.plot(*mean[:2], "o", color=plots.RED)
        diagrams.ellipse(left, mean, cov, color=plots.RED, linewidth=2)
        left.set(title="You, among the respondents")

        ends = np.array([(q.codes[0], q.codes[-1]) for q in self.model.questions_]).T
        position = (self.interview.predict().to_numpy() - ends[0]) / (ends[1] - ends[0])
        given = self.interview.levels[self.watched] >= 0
        right.barh(range(len(given)), position[self.watched], color=np.where(given, plots.GREY, plots.PURPLE))
        right.set(
            title="Your answers: predicted, or given (grey)", xlim=(0, 1), xlabel="Lowest answer (0) to highest (1)"
        )
        right.set_yticks(
            range(len(given)), [diagrams.short(self.labels[j], 26) for j in self.watched], fontsize="small"
        )
        right.invert_yaxis()
        return figure

    def _button(self, label: str, action: Callable[[], None], style: str = "") -> widgets.Button:
        def clicked(button: widgets.Button) -> None:
            if button in self.buttons.children:  # a double click must not answer the next question too
                action()
                self._refresh()

        button = widgets.Button(description=label, button_style=style, layout={"width": "auto", "min_width": "80px"})
        button.on_click(clicked)
        return button

    def _refresh(self) -> None:
        interview, name = self.interview, self.interview.next_question()
        text, buttons = "That was the last question.", []
        if name is not None:
            question = self.model.questions_[interview.position(name)]
            text = question.wording or str(name)
            for option, code in zip(question.options, question.codes, strict=True):
                buttons.append(self._button(option, partial(interview.answer, name, code), "primary"))
            buttons.append(self._button("Skip", partial(interview.skip, name)))
        buttons.append(self._button("Undo", interview.undo))
        buttons[-1].disabled = not interview.asked
        self.prompt.value, self.buttons.children = f"<h3>{html.escape(text)}</h3>", buttons
        counts = f"{len(interview.answers)} answered, {len(interview.skipped)} skipped"
        self.status.value = f"{counts}; expected error {interview.expected_error():.3f}"
        self.picture.value = plots.picture(self.figure())
