"""Plausible wrong answers to every exercise. Each changes its solution: (what was there, what a student wrote)."""

MISTAKES = {
    "1.1": [
        (" + (1 - share) * share**2", ""), ("** 2 + (1 - share) * share**2", "+ (1 - share) * share"),
        ("return share", "return 0.3 * (1 - share)  # "), ("return ", ""),
    ],
    "1.2": [("(d - k) / d", "k / d"), ("(d - k) / d", "d / (d - k + 1e-9)"), ("(d - k)", "(d - k - 1)")],
    "2.1": [('result.params["const"] + ', ""), ("asked[0]]", "asked[1]]"), ("[asked[0]]", "[asked[:2]].sum()")],
    "2.2": [("int(", "("), ("K / n", "50 / n"), ("K / n", "K / 499"), (" - 1", ""), ("int(", "round(")],
    "3.1": [
        (", loc=rating", ""), ("[-np.inf, *thresholds, np.inf]", "thresholds"), ("loc=rating", "loc=0.8"),
        ("np.diff", ""),
    ],
    "3.2": [("-S, -T", "-S, T"), ("-S, -T", "S, T"), ("-S, -T", "2 * S, 2 * T")],
    "4.1": [
        ("y=-1", "y=+1"), ("0.5 + 1", "0.5"), ("0.5 * gradient", "gradient"), ("0.5**2", "0.5"), ("0.5 - ", "0.5 + "),
    ],
    "4.2": [
        (" - sites[j]", ""), (" + biases[j]", ""), ("] ** 2", "]"), ("variance + 1", "variance"),
        ("sites[j] =", "sites[j] +="), ("prior + sites.sum(axis=0) - sites[j]", "prior"),
        ("sites.sum(axis=0) - sites[j]", "sites[:j].sum(axis=0)"), ("cavity, slopes[j]", "cavity, 1"),
    ],
    "4b.1": [(" + v_s * v_t", ""), (" + 1", ""), ("[:-1]", ""), ("m_s**2 * v_t", "m_s**2 * v_s"), ("m_t**2", "m_t")],
    "4b.2": [
        ("s_slopes, t_slopes =", "t_slopes, s_slopes ="), ("np.append(m_t[:-1], 1)", "m_t"), ("v_t), y)", "v_t), 1)"),
    ],
    "4b.3": [
        (" - s_sites[i, j], T", ", T"), ("damping * ", ""), ("(t_new - t_sites[i, j])", "t_new"),
        ("T[j] +=", "T[i] +="), ("S[i] += s_change", "S[i] += s_new"), ("t_sites[i, j] +=", "t_sites[i, j] ="),
        ("S[i] +=", "S +="),
    ],
    "4b.4": [("np.zeros_like(guess)", "-guess"), ("zeros_like", "ones_like"), ("np.zeros_like(guess)", "0")],
    "4c.1": [("- second", "+ second"), ("pdf(b)) / v", "pdf(b)) / np.sqrt(v)"), ("first / Z, ", "-first / Z, ")],
    "4c.2": [
        ("v_r + v_theta", "v_r + v_theta + 1"), ("v_r + v_theta", "v_r - v_theta"), (", -1,", ", +1,"),
        (", y)\n", ", 1)\n"),
    ],
    "4c.3": [
        ("prior + from_above, lower", "prior, lower"), ("prior + from_below, upper", "prior, upper"),
        ("upper, -1", "upper, +1"),
        ("v) / v**2", "v) / v"), ("from_below + from_above", "from_above"),
        ("[lower_site, upper_site]", "[upper_site, lower_site]"),
    ],
    "4c.4": [
        ("pair] - theta_sites[i, j]", "pair]"), ("S[i] - s_sites[i, j]", "S[i]"),
        ("Theta[i, pair] += theta_change", "pass"),
        ("damping * (theta_new", "(theta_new"), ("T[j] +=", "T[i] +="), ("v, lower, upper", "v, upper, lower"),
    ],
    "4c.5": [("starting_traits(survey, 2, rng)", "np.zeros((15, 2))")],
    "5.1": [("(mean, cov, j, y)", "(*start, j, y)"), ("p_yes(mean, cov)", "p_yes(*start)"), ("[:2, :2]", "")],
    "5.2": [(" - (P @ level) ** 2", ""), ("P @ level**2 - (P @ level) ** 2", "P[:, 1] * (1 - P[:, 1])")],
    "5.3": [(", axis=1)", ") * 0"), ("interview.belief.entropy * ", "np.nan * "), (", axis=1)", ", axis=1)[:, None]")],
    "6.1": [("[j, *asked]", "asked"), (".all(", ".any("), ("seen[:, j].sum()", "len(seen)")],
    "7.1": [("np.eye(3)", "np.eye(len(asked))"), (" - means[asked]", ""), ("strength *", "strength**2 *")],
    "8.1": [(" + 1", ""), (" / ", " - "), ("argmax", "argmin")],
    "9.1": [('"holds"', '"does not hold"'), ('"inconclusive"', '"holds"'), ('"does not hold"', '"inconclusive"')],
    "9.2": [("np.hypot(a.sem(), b.sem())", "a.sem() + b.sem()"), ("(a - b).sem()", "(a - b).std()")],
    "10.1": [("len(t) / 2", "len(t)"), ("(t**2) / 2", "(t**2)"), ("np.sum(t**2)", "np.sum(t) ** 2")],
    "10.2": [("outcomes.mean()", "0.5"), ("np.full(len(outcomes), outcomes.mean())", "outcomes * 1.0")],
    "10b.1": [("(nothing - free)", "nothing"), ("(nothing - interviewed)", "(interviewed - free)")],
    "10c.1": [("penalty, 0)", "penalty, -np.inf)"), (" - penalty", ""), ("maximum", "minimum")],
    "10c.2": [(" / joint.sum()", ""), ("weights * ", ""), ("yes[:, j]", "yes[:, 0]"), ("yes[:, j]", "(1 - yes[:, j])")],
    "11.1": [("answers={first: code}", ""), (": code}).next_question()", ": code})")],
    "13.1": [(" / (np.diag(C) + 1e-12)", ""), ("** 2).sum(axis=0)", ").sum(axis=0) ** 2"), ("axis=0", "")],
    "14.1": [("f + (y - f) / pi", "y"), ("f + (y - f) / pi", "y / pi"), ("), f, f", "), 0, f")],
    "14.2": [("(1 / pi - 1)", "(1 / pi)"), ("(1 - explained)", "explained"), ("(1 - explained)", "1")],
    "16.1": [(" + (1 - P) * (1 - V)", ""), ("mean(axis=1)", "sum(axis=1)"), ("(1 - V)", "V")],
}  # fmt: skip
