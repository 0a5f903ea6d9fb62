// What to ask next.
//
// An interview is {key, id, started, ended, finished, closed, revision, levels, luck, corrections}. `levels` are its
// answers in the order asked, with -1 for declining, and -2, -3 and so on for the "don't know" options.
// `luck` has a random number for each question, and the lowest are its probes.
// `corrections` has the levels that a respondent chose in place of predictions, by question.
// `key` is its identity, and `id` only says whose it is. A discarded one stays as an empty stub, marked `discarded`,
// so that the next save can cancel any copy in an earlier save.

function holds(condition, given) {
  if (condition.any) return condition.any.some(part => holds(part, given));
  if (condition.all) return condition.all.every(part => holds(part, given));
  return condition.options.includes(given.get(condition.question));
}

const isOpen = (j, given) => !form.questions[j].asked_if || holds(form.questions[j].asked_if, given);

// The answers by question, the probes drawn, and the question to ask now, if any.
function follow(interview) {
  const given = new Map();
  const answered = j => given.size < interview.levels.length && given.set(j, interview.levels[given.size]);
  let node = form.nodes[0];
  while (node && "ask" in node) {
    if (!answered(node.ask)) return {given, probes: [], now: node.ask};
    node = form.nodes[node.next.at(Math.max(given.get(node.ask), -1))];
  }
  for (const j of node?.list ?? []) {
    if (isOpen(j, given) && !answered(j)) return {given, probes: [], now: j};
  }
  const pool = [...form.questions.keys()].filter(j => form.questions[j].askable && !given.has(j) && isOpen(j, given));
  const probes = pool.sort((a, b) => interview.luck[a] - interview.luck[b]).slice(0, form.probes);
  return {given, probes, now: probes.find(j => !answered(j))};
}
