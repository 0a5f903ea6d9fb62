// The result screen: matches, scores, predictions to correct, and the answers that were given.

const SHOWN_MATCHES = 10;
let showsAllMatches = false;

const percent = share => share.toLocaleString(words.language, {style: "percent"});
const decimal = number => number.toLocaleString(words.language, {maximumFractionDigits: 2});
const section = (id, title, ...parts) => Object.assign(make("section", make("h2", title), ...parts), {id});

// A stretch of a bar, between two shares of its length.
function mark(kind, from, to = from) {
  const element = make(`span.${kind}`);
  Object.assign(element.style, {insetInlineStart: `${100 * from}%`, width: `${100 * (to - from)}%`});
  return element;
}

function answerList(given) {
  const answer = (question, level) => question.options[level] ?? question.dont_know?.[-2 - level] ?? say("decline");
  const items = [...given].map(([j, level]) => [form.questions[j].text, answer(form.questions[j], level)]);
  return make("ol.rows", ...items.map(([question, said]) => make("li", make("p", question), make("p.answer", said))));
}

// Shown under each question, and folded so as not to sway the answer.
function whyAndAnswers(j, given) {
  const helped = () => informedBy(j, answersIn(given)).slice(0, 3).map(n => make("li", form.questions[n].text));
  return [
    fold(make("summary", say("why")), () => [make("p", say("helps")), make("ul", ...helped())]),
    given.size ? fold(make("summary", say("your_answers")), () => [answerList(given)]) : "",
  ];
}

function predictedLabel(probabilities) {
  return say("predicted", {percent: percent(Math.min(Math.max(...probabilities), 0.99))});  // nothing is certain
}

// Two answers agree if they are on the same side of the scale, or both in its middle. Those that were given come first.
function agreesAndDiffers(profile, completed, known) {
  const side = (j, level) => Math.sign(2 * level + 1 - form.questions[j].codes.length);
  const agrees = j => side(j, likeliest(completed[j])) === side(j, nearest(j, profile.codes[j]));
  const item = j => {
    const {text, options, codes} = form.questions[j];
    const line = (who, level, remark) =>
      make("p.small", make("bdi", who), ": ", make("b", options[level]), remark && " ", remark && make("bdi", `(${remark})`));
    return make("li", make("p", text),
      line(say("you"), likeliest(completed[j]), known.has(j) ? "" : predictedLabel(completed[j])),
      line(profile.name, nearest(j, profile.codes[j]), codes.includes(profile.codes[j]) ? "" : say("on_average")));
  };
  const questions = comparable(completed, profile).sort((a, b) => known.has(b) - known.has(a));
  return Object.entries({differ: questions.filter(j => !agrees(j)), agree: questions.filter(agrees)}).map(
    ([key, list]) => fold(make("summary", say(key, {n: list.length})), () => [make("ul.rows", ...list.map(item))]));
}

function matchesSection(ranked, completed, known) {
  const rows = ranked.slice(0, showsAllMatches ? undefined : SHOWN_MATCHES).map(({profile, share}) => {
    const bar = make("span.bar", mark("filled", 0, share));
    const summary = make("summary", make("bdi.name", profile.name), make("b", percent(share)), bar);
    return make("li", fold(summary, () => agreesAndDiffers(profile, completed, known)));
  });
  const more = rows.length < ranked.length && make("button", say("all_matches", {n: ranked.length}));
  if (more) more.onclick = () => { showsAllMatches = true; showResult(); };
  return section("matches", say("matches"), make("p.small", say("matches_note")), make("ol", ...rows), more);
}

function scoreRow(score, completed) {
  const found = scoreOf(completed, score);
  if (!found) return null;
  const {name, lowest, highest, mean, quartiles} = score, {estimate, standardError} = found;
  const place = value => (value - lowest) / (highest - lowest);
  const ends = ([low, high]) => ({low: decimal(low), high: decimal(high)});
  const interval = [Math.max(estimate - 1.96 * standardError, lowest), Math.min(estimate + 1.96 * standardError, highest)];
  const scale = say("scale", {lowest: decimal(lowest), highest: decimal(highest)});
  return make("li",
    make("p.heading", make("bdi.name", name), make("b", decimal(estimate))),
    make("span.bar", mark("filled", ...interval.map(place)), mark("point", place(estimate))),
    make("p.small", standardError ? `${say("score_range", ends(interval))} ${scale}` : scale),
    quartiles && make("div.earlier",
      make("span.bar", mark("filled", ...quartiles.map(place)), mark("point", place(mean))),
      make("p.small", `${say("first_wave", {mean: decimal(mean)})} ${say("middle_half", ends(quartiles))}`)));
}

function predictionRow(j, completed, corrections) {
  const {text, options} = form.questions[j], isCorrected = corrections.has(j);
  const choices = options.map((option, level) => new Option(option, level, false, level === likeliest(completed[j])));
  const select = Object.assign(make("select", ...choices), {id: `correct${j}`});
  select.onchange = () => act(() => correct(j, Number(select.value)), select);
  const undo = isCorrected && make("button.undo", say("undo"));
  if (undo) undo.onclick = () => act(() => correct(j, null), select);
  const status = make(isCorrected ? "span.corrected" : "span.predicted", isCorrected ? say("corrected") : predictedLabel(completed[j]));
  select.setAttribute("aria-describedby", status.id = `status${j}`);
  return make("li", Object.assign(make("label", text), {htmlFor: select.id}), select, make("p", status, undo));
}

function correct(j, level) {
  const corrections = {...current.corrections, [j]: level};
  if (level === null) delete corrections[j];
  return change(current, {corrections});
}

function showResult() {
  const {given} = follow(current), answers = answersIn(given), corrections = correctionsIn(current);
  const known = new Map([...answers, ...corrections]), completed = complete(known);
  const unasked = [...completed.keys()].filter(j => completed[j] && !answers.has(j));
  const ranked = form.result.profiles.map(profile => ({profile, share: agreement(completed, profile)}))
    .filter(({share}) => share >= 0).sort((a, b) => b.share - a.share);
  const scores = form.result.scores.map(score => scoreRow(score, completed)).filter(Boolean);
  const best = ranked.length && make("p.best", `${say("best_match", {name: ranked[0].profile.name})} (${percent(ranked[0].share)})`);

  text("question", say("result"));
  text("instruction", unasked.length ? say("result_note", {n: answers.size, total: answers.size + unasked.length}) : "");
  if (!known.size) return text("instruction", say("no_answers"));  // it would only describe the average person
  byId("result").replaceChildren(...[
    ranked.length && matchesSection(ranked, completed, known),
    scores.length && section("scores", say("scores"), make("ul.rows", ...scores)),
    unasked.length && section("predictions", say("predictions"), make("p.small", say("predictions_note")), best,
      make("ul.rows", ...unasked.map(j => predictionRow(j, completed, corrections)))),
    section("answers", say("your_answers"), answerList(given)),
  ].filter(Boolean));
}
