// The screens, and who is looking at them: an interviewer, somebody with a link of their own, or anybody.

const address = new URLSearchParams(location.search), linked = address.get("id")?.trim();
const isInterviewer = address.has("interviewer") || (location.protocol === "file:" && !linked && !form.result);
const isAnonymous = !isInterviewer && !linked;
const TAB = isAnonymous ? `${form.id} whole` : form.id;  // where the tab keeps its whole interview, or only its key

let current = null;  // this tab's interview
const takenBack = new Map();  // its answers that Back has undone, by question
let busy = false;

async function change(interview, changes = {}) {
  const next = {...interview, ...changes, ended: new Date().toISOString()};
  if (next.key !== current?.key) takenBack.clear();
  current = await keep({...next, finished: follow(next).now === undefined});
  if (!current) text("note", say("other_tab"));
  if (!current && !isInterviewer) current = (await held()).find(each => each.key === next.key);
  if (current?.closed) current = null;
}

const held = async () => (await all()).filter(each => !each.discarded);
const isSame = (a, b) => a.localeCompare(b, "en", {numeric: true, sensitivity: "accent"}) === 0;  // 007 is 7, A is a
const heldUnder = async id => (await held()).filter(each => isSame(each.id, id));

function start(id) {
  const key = `i${token(8)}`, luck = form.questions.map(() => Math.random());
  return change({key, id: id || key, started: new Date().toISOString(), revision: 0, levels: [], luck});
}

// A link belongs to one person, so opening it again carries on.
async function startLinked() {
  const known = (await heldUnder(linked)).at(-1);
  if (known?.levels.length) text("note", say(known.finished ? "already_done" : "carrying_on"));
  if (known?.finished) current = known;
  else if (known) await change(known, {closed: false});
  else if (isInterviewer || !words.introduction) await start(linked);  // otherwise they read it, and press Start
}

function back() {
  takenBack.set(...[...follow(current).given].at(-1));
  return change(current, {levels: current.levels.slice(0, -1)});
}

// Every press ends with the screen being drawn afresh. It opens at its top, unless a `control` is to stay where it is.
async function act(action, control) {
  if (busy) return;
  busy = true;
  try {
    const top = control?.getBoundingClientRect().top;
    text("note", "");
    usedId = null;
    await action();
    await show();
    const redrawn = control && byId(control.id);
    (redrawn ?? byId("heading")).focus({preventScroll: true});
    scrollTo(0, redrawn ? scrollY + redrawn.getBoundingClientRect().top - top : 0);
  } finally {
    busy = false;
  }
}

function showOpening() {
  text("question", say("title"));
  text("introduction", say("introduction"));
  text("instruction", say("length", {n: form.length}));
  button("options", say("start"), isInterviewer ? startTyped : () => start(linked));
}

function showQuestion({now, given}) {
  const question = form.questions[now];
  const offer = (parent, label, level) => {
    const element = button(parent, label, () => change(current, {levels: [...current.levels, level]}));
    if (takenBack.get(now) === level) element.ariaCurrent = "true";
  };
  text("progress", say("progress", {n: current.levels.length + 1, length: form.length}));
  text("stem", question.stem);
  text("question", question.item ?? question.text);
  text("instruction", question.instruction);
  question.options.forEach((option, level) => offer("options", option, level));
  question.dont_know?.forEach((option, k) => offer("options", option, -2 - k));
  offer("controls", say("decline"), -1);
  if (form.result) byId("result").append(...whyAndAnswers(now, given));
}

// A page cannot send anything. So somebody whose answers are wanted is asked to send them, and is not yet thanked.
function showEnd() {
  const mustSend = !isInterviewer && (linked || !form.result);
  if (form.result) showResult();
  else text("question", say(mustSend ? "one_more_step" : "thanks"));
  if (mustSend) text("step", say("last_step"));
  if (!isInterviewer) button(mustSend ? "options" : "controls", say("save"), () => save([current]));
}

async function show() {
  const interviews = isInterviewer ? await held() : [];
  tab.set(TAB, isAnonymous ? JSON.stringify(current) : current?.key ?? "");
  for (const element of document.querySelectorAll("[data-redrawn]")) element.replaceChildren();
  if (usedId) showUsedId(usedId);
  else if (!current) showOpening();
  else if (current.finished) showEnd();
  else showQuestion(follow(current));
  if (current?.levels.length) button("controls", say("back"), back);
  if (current?.levels.length && isAnonymous && form.result) {
    button(current.finished ? "controls" : "tools", say("again"), () => start());  // away from the answers' buttons
  }
  if (isInterviewer) showInterviewersTools(interviews);
}

addEventListener("beforeunload", event => { if (memory.size) event.preventDefault(); });
act(async () => {
  if (isAnonymous) return current = JSON.parse(tab.get(TAB));
  await open();
  const own = (await held()).find(each => each.key === tab.get(TAB));
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (own && (!linked || own.id === linked || (isInterviewer && isReload))) current = own;
  else if (linked) await startLinked();
});
