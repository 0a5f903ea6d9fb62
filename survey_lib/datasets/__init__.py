"""The surveys that stand in for the paper's."""

from survey_lib.datasets.public import DESCRIPTIONS, load_dataset, simulate, topic

__all__ = ["DESCRIPTIONS", "load_dataset", "simulate", "topic"]
