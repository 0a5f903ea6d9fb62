// What only an interviewer sees: the ids, the interviews on this device, and the means to end, save or delete them.

let usedId = null;  // a typed id that this device has seen before, and the interviews under it

// A typed id may be a slip, or somebody else's, so the interviewer decides.
async function startTyped() {
  const id = byId("id").value.trim(), known = await heldUnder(id);
  byId("id").value = "";
  if (known.length) usedId = {id, known};
  else await start(id);
}

async function discard() {
  if (!confirm(say("confirm_discard"))) return;
  text("note", say("discarded"));
  await change(current, {id: "", levels: [], corrections: {}, closed: true, discarded: true});
}

function offerToResume(interview) {
  const label = say("resume", {id: interview.id, n: interview.levels.length + 1});
  button("options", label, () => change(interview, {closed: false}));
}

function showUsedId({id, known}) {
  const unfinished = known.filter(each => !each.finished);
  text("question", say("id_used", {id}));
  text("instruction", say(unfinished.length ? "same_person" : "id_finished"));
  unfinished.forEach(offerToResume);
  button("options", say("new_with_id"), () => start(id));
  button("controls", say("back"), () => {});
}

function showInterviewersTools(interviews) {
  const n = interviews.length, unfinished = interviews.filter(each => !each.finished);
  text("held", say("held", {n}) + (unfinished.length ? `, ${say("unfinished", {n: unfinished.length})}.` : "."));
  button("tools", say("save"), async () => save(await all()));
  if (current?.finished) button("options", say("next_respondent"), () => { current = null; });
  if (current && !current.finished) button("tools", say("end_early"), () => change(current, {closed: true}));
  if (current) button("tools", say("discard"), discard);
  byId("opening").hidden = Boolean(current || usedId);
  if (current || usedId) return;
  unfinished.filter(each => !each.closed).forEach(offerToResume);
  if (n) button("tools", say("clear"), async () => { if (confirm(say("confirm_clear", {n}))) await remove(await all()); });
}

byId("opening").onsubmit = event => { event.preventDefault(); act(startTyped); };
