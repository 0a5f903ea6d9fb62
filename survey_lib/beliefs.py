"""What a model can say about one respondent."""

ENTROPY, SQUARED_ERROR, TRAIT_VARIANCE = range(3)
