"""Fit one model to one simulated survey, and print the time and memory. Arguments: model, n, d, share observed."""

import json
import resource
import sys
import time
import tracemalloc

import numpy as np

import survey_lib

name, n, d, p = sys.argv[1:]
model = getattr(survey_lib, name)()
model.fit(survey_lib.simulate(50, 5).responses)  # load the compiled code
responses = survey_lib.simulate(int(n), int(d)).responses.thin(float(p), np.random.default_rng(1))

start = time.perf_counter()
model.fit(responses)
result = {"answers": int((responses.levels >= 0).sum()), "fit s": time.perf_counter() - start}
result["process MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

tracemalloc.start()  # tracing slows a fit, so memory gets a short one of its own
model.set_params(**{"max_sweeps" if name == "DRAL" else "n_sweeps": 20}).fit(responses)
print(json.dumps(result | {"fit MB": tracemalloc.get_traced_memory()[1] / 2**20}))
