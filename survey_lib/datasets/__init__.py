"""The surveys that stand in for the paper's."""

from survey_lib.datasets.public import BIG_FIVE, DESCRIPTIONS, load_dataset, running_example, simulate, topic

__all__ = ["BIG_FIVE", "DESCRIPTIONS", "load_dataset", "running_example", "simulate", "topic"]
