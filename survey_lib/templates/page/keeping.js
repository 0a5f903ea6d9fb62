// Keeping the answers, and saving them as a file. IndexedDB, unlike localStorage, says when a write is on the disk.

let database = null;
const memory = new Map();  // whatever the device would not keep

// What this tab alone remembers, until it is closed.
const tab = {
  get: name => { try { return sessionStorage.getItem(name); } catch { return null; } },
  set: (name, value) => { try { sessionStorage.setItem(name, value); } catch { /* a reload then starts afresh */ } },
};

function transact(mode, work) {
  return new Promise((resolve, reject) => {
    const transaction = database.transaction("interviews", mode, {durability: "strict"});
    const request = work(transaction.objectStore("interviews"));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

const refused = () => text("warning", say("no_storage"));

async function open() {
  try {
    database = await new Promise((resolve, reject) => {
      const request = indexedDB.open(`survey-lib ${form.id}`);
      request.onupgradeneeded = () => request.result.createObjectStore("interviews", {keyPath: "key"});
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
    await transact("readwrite", store => { store.put({key: ""}); return store.delete(""); });
    navigator.storage?.persist?.();
  } catch {
    database = null;
    refused();
  }
}

async function all() {
  const stored = database ? await transact("readonly", store => store.getAll()).catch(() => []) : [];
  const interviews = [...stored.filter(each => !memory.has(each.key)), ...memory.values()];
  return interviews.sort((a, b) => a.started.localeCompare(b.started));
}

// Write the next revision, unless another tab has changed this interview since we read it.
async function keep(interview) {
  const next = {...interview, revision: interview.revision + 1};
  if (isAnonymous) return next;  // nobody could ask for it back, so it is not left on a device that may be shared
  let ours = true;
  try {
    if (memory.has(next.key)) throw new Error("it is already in memory");
    await transact("readwrite", store => {
      const request = store.get(next.key);
      request.onsuccess = () => {
        ours = (request.result?.revision ?? 0) === interview.revision;
        if (ours) store.put(next);
      };
      return request;
    });
  } catch {
    memory.set(next.key, next);
    refused();
  }
  return ours ? next : null;
}

async function remove(interviews) {
  for (const interview of interviews) {
    memory.delete(interview.key);
    if (database) await transact("readwrite", store => store.delete(interview.key));
  }
}

function cell(value) {
  return `"${(/^\s*[=+\-@]/.test(value) ? "'" + value : value).replaceAll('"', '""')}"`;
}

function row(interview) {
  const {given, probes} = follow(interview);
  const marks = questions => questions.map(j => `q${j + 1}`).join(" ");
  const declined = [...given.keys()].filter(j => given.get(j) < 0);
  const state = interview.discarded ? "discarded" : interview.finished ? "yes" : "no";
  const about = [cell(interview.id), form.id, interview.started, interview.ended, state];
  const written = (question, level) => level < -1 ? cell(question.dont_know[-2 - level]) : question.codes[level] ?? "";
  const codes = form.questions.map((question, j) => written(question, given.get(j)));
  const corrected = form.result ? [correctionMarks(interview)] : [];
  return [...about, marks(probes), marks(declined), interview.key, ...corrected, ...codes].join(",") + "\n";
}

function save(interviews) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", header, ...interviews.map(row)], {type: "text/csv"}));
  link.download = `answers-${form.id}-${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}-${token(2)}.csv`;
  link.click();
  // A page cannot see whether a download worked, so it never says so, and clears nothing.
  text("note", say("saved", {file: link.download}));
}
