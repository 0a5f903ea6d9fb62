// The respondent's predicted answers, scores and matches. `known` maps each question that has an answer to its level.

const {network} = form.result;
const sum = numbers => numbers.reduce((total, each) => total + each, 0);
const dot = (a, b) => a.reduce((total, each, k) => total + each * b[k], 0);
const firstInput = form.questions.map((_, j) => sum(form.questions.slice(0, j).map(each => each.codes.length)));
const span = j => form.questions[j].codes.at(-1) - form.questions[j].codes[0];
const expected = (j, probabilities) => dot(probabilities, form.questions[j].codes);
const likeliest = probabilities => probabilities.indexOf(Math.max(...probabilities));
const answersIn = given => new Map([...given].filter(([, level]) => level >= 0));

function nearest(j, code) {
  const distances = form.questions[j].codes.map(each => Math.abs(each - code));
  return distances.indexOf(Math.min(...distances));
}

// For each question, the probability of each level. distillation.py explains the network.
function predict(known) {
  const rows = [...known].map(([j, level]) => network.inputs[firstInput[j] + level]);
  const scale = (form.length + network.pseudoCount) / (known.size + network.pseudoCount);
  const hidden = network.bias.map((bias, h) => Math.tanh((bias + scale * sum(rows.map(row => row[h]))) / network.unit));
  const above = network.outputs.map((weights, c) => {
    const smoothed = 1 / (1 + Math.exp(-(dot(weights, hidden) + network.offsets[c]) / network.unit));
    return Math.min(Math.max((smoothed - network.smoothing) / (1 - 2 * network.smoothing), 0), 1);
  });
  return form.questions.map(({codes}, j) => {
    if (known.has(j)) return codes.map((_, level) => Number(level === known.get(j)));
    const first = firstInput[j] - j;  // each question has one threshold fewer than it has levels
    const atLeast = [1, ...above.slice(first, first + codes.length - 1).sort((a, b) => b - a), 0];
    return codes.map((_, level) => atLeast[level] - atLeast[level + 1]);
  });
}

// The same, with null for a question that is unlikely to apply. A filter question stands at its nearest level.
function complete(known) {
  const predicted = predict(known);
  const likely = {get: j => isOpen(j, likely) ? nearest(j, expected(j, predicted[j])) : -1};
  return predicted.map((probabilities, j) => isOpen(j, likely) ? probabilities : null);
}

// A correction lapses if its question is answered after all, or no longer applies.
function correctionsIn(interview) {
  const answers = answersIn(follow(interview).given);
  const made = Object.entries(interview.corrections ?? {}).map(([j, level]) => [Number(j), level]);
  const completed = made.length ? complete(new Map([...made, ...answers])) : [];
  return new Map(made.filter(([j]) => !answers.has(j) && completed[j]));
}

// Such as "q3=1 q17=4": each question's number, and the code that was chosen.
const correctionMarks = interview =>
  [...correctionsIn(interview)].map(([j, level]) => `q${j + 1}=${form.questions[j].codes[level]}`).join(" ");

// As in matching.py: the mean, over the questions, of 1 - E|answer - the profile's| / (the length of the scale).
function agreement(completed, profile) {
  const closeness = j => 1 - dot(completed[j], form.questions[j].codes.map(x => Math.abs(x - profile.codes[j]))) / span(j);
  const questions = comparable(completed, profile);
  return sum(questions.map(closeness)) / questions.length;
}

const comparable = (completed, profile) => [...completed.keys()].filter(j => completed[j] && profile.codes[j] !== null);

// A score's estimate and standard error, or null if one of its questions does not apply.
function scoreOf(completed, score) {
  if (score.key.some(([j]) => !completed[j])) return null;
  const variance = j => dot(completed[j], form.questions[j].codes.map(x => (x - expected(j, completed[j])) ** 2));
  return {
    estimate: score.offset + sum(score.key.map(([j, weight]) => weight * expected(j, completed[j]))),
    standardError: Math.sqrt(score.inflation * sum(score.key.map(([j, weight]) => weight ** 2 * variance(j)))),
  };
}

// The other questions, in order of how far the answer to j is expected to move their predictions.
function informedBy(j, known) {
  const now = complete(known), chances = predict(known)[j];
  const after = chances.map((_, level) => predict(new Map([...known, [j, level]])));
  const movement = now.map((_, n) => {
    const means = after.map(each => expected(n, each[n]) / span(n));
    return dot(chances, means.map(mean => (mean - dot(chances, means)) ** 2));
  });
  return [...now.keys()].filter(n => n !== j && now[n] && !known.has(n)).sort((a, b) => movement[b] - movement[a]);
}
