"""Each full-protocol result that the notebooks write out, as a phrase computed from the stored numbers."""

from survey_lib.study.stored import stored

CES, EPI, FILMS = "ces2018", "epi", "movielens"


def pick(name, **where):
    """The one row of a stored table that has these values."""
    table = stored(name)
    rows = table[(table[list(where)] == list(where.values())).all(axis=1)]
    assert len(rows) == 1, (name, where)
    return rows.iloc[0]


def against(gap, places=0):
    """With its direction, so that a change of sign is caught too."""
    return f"{abs(gap):.{places}%} {'above' if gap > 0 else 'below'}"


def claim(data, words, lengths="all k", rival="paper", places=0, **part):
    return against(pick(f"{data}/comparisons", claim=words, lengths=lengths, rival=rival, **part)["estimate"], places)


def verdict(data, words, lengths="all k", rival="paper"):
    return pick(f"{data}/claims", claim=words, lengths=lengths, rival=rival)["verdict"]


def count(data, lengths, rival, said):
    claims = stored(f"{data}/claims").query("lengths == @lengths and rival == @rival")
    return f"{(claims['verdict'] == said).sum()} of the {len(claims)}"


def mse(data, figure, k, **curve):
    return f"{pick(f'{data}/figure_{figure:02}', k=k, **curve)['mse']:.3f}"


def guessed(k, by):
    return f"{pick('guesses', k=k)[by]:.0%}"


def step(data, name):
    return against(pick(f"{data}/ablation", compared=name)["estimate"], 1)


def opened(data, name):
    file = f"{CES if data == FILMS else data}/open_questions"  # each survey's file has the films too
    return against(pick(file, data=data, compared=name)["estimate"], 1)


def needed(data, method, length=20):
    return pick("savings", data=data, method=method, length=length)["needed"]


def leads():
    """CalibratedDRAL's lead over the best rival, in each cell of the leaderboard."""
    rivals = stored("leaderboard").query("metric == 'mse' and method != 'CalibratedDRAL'")
    return rivals.sort_values("gap").drop_duplicates(["data", "training"])


def board(data, method, training="full"):
    return against(pick("leaderboard", data=data, method=method, training=training, metric="mse")["gap"], 1)


def irt(method):
    return against(pick("irt", method=method, metric="mse")["gap"])


SPARSE = "p = 0.25"
REGRESSION, CCM, SPARSE_CCM = "DRAL beats regression", "DRAL beats CCM at every p", "DRAL beats CCM at p = 0.25"
SLIGHTLY, GREEDY = "DRAL degrades only slightly", "Greedy is close to information gain"
PCA, SPARSE_PCA, SVM = "DRAL beats PCA", "DRAL at p = 0.25 beats PCA", "DRAL beats SVM"
PCA_H, DRAL_H = "PCA hardly depends on h", "DRAL hardly depends on h"
MIM, POOR_MIM = "DRAL beats MIM at every p", "MIM is poor even at p = 0.95"

PHRASES = {
    "00_index": [
        f"After one question, the model gets {guessed(1, 'model')} of the other answers right, where guessing the "
        f"commonest gets {guessed(1, 'commonest')}.",
        f"After ten, it gets {guessed(10, 'model')} against {guessed(10, 'commonest')}.",
    ],
    "05_next_question": [
        f"After 10 questions its error is {mse(CES, 3, 10, method='DRAL')}, against regression's "
        f"{mse(CES, 3, 10, method='Linear regression')}.",
        f"Averaged over all lengths, its error is {claim(CES, REGRESSION)} regression's.",
        f"After one question, information gain has an error of {mse(CES, 3, 1, method='Information gain')} and "
        f"greedy of {mse(CES, 3, 1, method='Greedy')}.",
        f"Its first question actually *raises* its error, from {mse(EPI, 3, 0, method='DRAL')} to "
        f"{mse(EPI, 3, 1, method='DRAL')}.",
        f"In interviews of up to 20 questions its error is only {claim(EPI, REGRESSION, 'short', places=1)} "
        f"regression's, which is a tie, though averaged over all lengths it is {claim(EPI, REGRESSION)}.",
    ],
    "06_missing_data": [
        f"After five questions, its error is {mse(CES, 5, 5, p=1, panel='(a) DRAL')} with all the past answers, "
        f"and {mse(CES, 5, 5, p=0.25, panel='(a) DRAL')} with a quarter of them.",
        f"CCM's goes from {mse(CES, 5, 5, p=1, panel='(b) Regression, CCM')} to "
        f"{mse(CES, 5, 5, p=0.25, panel='(b) Regression, CCM')}, which is hardly better than asking nothing.",
        f"Averaged over all lengths, DRAL's error at $p = 0.25$ is {claim(CES, SPARSE_CCM)} CCM's.",
        f"In the full protocol on the political survey, at $p = 0.95$, MIM's error is {claim(CES, POOR_MIM)} that "
        "of regression on complete data.",
        f"The repaired MIM's is {claim(CES, POOR_MIM, rival='repaired', places=1)} it, which is a tie.",
        f"At $p = 0.25$, DRAL's error is {claim(CES, MIM, rival='repaired', part=SPARSE)} the repaired MIM's.",
        "Losing half of the past answers leaves DRAL's error just "
        f"{claim(CES, SLIGHTLY, 'short', places=1, part='p = 0.5')} what it was, in interviews of up to 20 "
        "questions.",
        f"The error is then {claim(CES, SLIGHTLY, 'short', part=SPARSE)} what it was in those short interviews, "
        f"and {claim(CES, SLIGHTLY, part=SPARSE)} on average over all lengths.",
        f"At $p = 0.25$, in short interviews, DRAL's error is {claim(EPI, SPARSE_CCM, 'short')} CCM's.",
        "At $p = 0.25$, after one question, information gain has an error of "
        f"{mse(CES, 8, 1, method='Information gain', panel='(a) p = 0.25')} and greedy of "
        f"{mse(CES, 8, 1, method='Greedy', panel='(a) p = 0.25')}.",
    ],
    "07_pca_and_svm": [
        f"In the full protocol on the political survey, PCA with five traits has an error of {mse(CES, 6, 5, h=5)} "
        f"after five questions, against {mse(CES, 6, 0, h=5)} before it has asked anything.",
        f"Averaged over all lengths, its error is {claim(CES, PCA)} PCA's, and {claim(CES, SVM)} the SVM's.",
        f"With a quarter of the training answers, it is still {claim(CES, SPARSE_PCA)} that of PCA with all of them.",
        f"In interviews of up to 20 questions, DRAL's error is {claim(CES, PCA, 'short')} plain PCA's, and only "
        f"{claim(CES, PCA, 'short', 'repaired')} probabilistic PCA's.",
        "In the full protocol on the political survey, DRAL's share of wrong answers is "
        f"{claim(CES, SVM, rival='repaired')} the SVM's.",
    ],
    "08_number_of_traits": [
        "The largest change is at $p = 0.25$, where the error with two traits is "
        f"{claim(CES, DRAL_H, 'short', part='h = 2, p = 0.25')} that with five.",
        "At $p = 0.25$, averaged over all lengths, the error with two traits is "
        f"{claim(CES, DRAL_H, part='h = 2, p = 0.25')} that with five on the political survey, and "
        f"{claim(EPI, DRAL_H, part='h = 2, p = 0.25')} on the personality survey.",
        "On the personality survey at $p = 0.95$, the error after one question is "
        f"{mse(EPI, 10, 1, h=2, panel='(d) p = 0.95')} with two traits, and "
        f"{mse(EPI, 10, 1, h=10, panel='(d) p = 0.95')} with ten.",
    ],
    "09_verdict": [
        f"Over all $k$, {count(CES, 'all k', 'paper', 'holds')} claims hold.",
        f"With a quarter of the answers its error is {claim(CES, SLIGHTLY, part=SPARSE)} what it was, and we had "
        "allowed 10%.",
        f"In short interviews, only {count(CES, 'short', 'fair', 'holds')} such claims holds.",
        f"With full data, DRAL's error is {claim(CES, REGRESSION, 'short')} the paper's regression's, but "
        f"{claim(CES, REGRESSION, 'short', 'fair')} adaptive regression's.",
        f"With a quarter of the training answers, DRAL's error is {claim(CES, SPARSE_CCM, 'short', 'fair')} even "
        f"adaptive regression's in short interviews, and {claim(CES, SPARSE_CCM, rival='fair')} over all $k$.",
        f"Against the paper's rivals, {count(EPI, 'all k', 'paper', 'holds')} claims hold over all $k$, but only "
        f"{count(EPI, 'short', 'paper', 'holds')} in short interviews.",
        f"Against fair rivals, {count(EPI, 'short', 'fair', 'holds')} do.",
    ],
    "10_beyond_the_paper": [
        f"That one step leaves the error {step(CES, 'learned priors')} what it was on the political survey, and "
        f"{step(EPI, 'learned priors')} on the personality survey.",
        f"On the political survey they leave the error a further {step(CES, 'groups')} what it was",
        "In the stored run on the political survey, over the first ten questions, the paper's regression has an "
        f"error {step(CES, 'Linear regression')} the best fixed form's.",
        f"With the better order, and no other change, it is just {step(CES, 'The same, reordered')}.",
        f"On the political survey, `CalibratedDRAL` needs {needed(CES, 'CalibratedDRAL')} questions to match 20 "
        f"fixed ones, and the paper's DRAL needs {needed(CES, 'DRAL')}.",
        f"On the personality survey they need {needed(EPI, 'CalibratedDRAL')} and {needed(EPI, 'DRAL')}.",
        f"On the political survey, the form needs {needed(CES, 'Form with no probes')} questions without probes, "
        f"and {needed(CES, 'Default form')} with them.",
    ],
    "10b_three_open_questions": [
        f"In the stored run, DRAL's error is {opened(FILMS, 'DRAL against Adaptive regression')} adaptive regression's",
        f"`CalibratedDRAL`'s error is {opened(FILMS, 'CalibratedDRAL against Adaptive regression')} adaptive "
        "regression's.",
        "In the stored run on the political survey, adaptive regression's error is "
        f"{opened(CES, 'Adaptive regression against DRAL')} DRAL's, and the network's is "
        f"{opened(CES, 'Neural network against DRAL')}.",
        "In the stored run on the political survey, `CalibratedDRAL`'s error is "
        f"{opened(CES, 'CalibratedDRAL against DRAL')} DRAL's, and "
        f"{opened(CES, 'CalibratedDRAL against Adaptive regression')} adaptive regression's.",
        f"On the personality survey it is only {opened(EPI, 'CalibratedDRAL against Adaptive regression')} "
        "adaptive regression's.",
        "In the stored run on the political survey, the floor is only "
        f"{opened(CES, 'Every other answer free against 10 questions')} the error after ten questions.",
    ],
    "10c_leaderboard": [
        f"On the political survey with full data, DRAL's error is {board(CES, 'DRAL')} `CalibratedDRAL`'s, where "
        f"the copula's is {board(CES, 'Gaussian copula')}.",
        f"By squared error its lead is between {leads()['gap'].min():.1%} and {leads()['gap'].max():.1%}, and "
        f"{(leads()['low'] < 0).sum()} of the 12 intervals include zero.",
        f"Its error is {irt('mirtCAT')} `CalibratedDRAL`'s, and DRAL's is {irt('DRAL')}.",
    ],
    "16_voting_advice": [
        f"{pick('matches', length=10)['adaptive']:.0%} of people, where the usual short form finds it for "
        f"{pick('matches', length=10)['fixed alone']:.0%}",
    ],
}
