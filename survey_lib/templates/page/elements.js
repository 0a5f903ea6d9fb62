// Words and elements. Text only ever enters the page as text.

const byId = id => document.getElementById(id);
const token = bytes => [...crypto.getRandomValues(new Uint8Array(bytes))].map(b => b.toString(16).padStart(2, "0")).join("");

function say(key, values = {}) {
  const template = Array.isArray(words[key]) ? words[key][values.n === 1 ? 0 : 1] : words[key];
  return template.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

// A text runs the way that its first letter does. But a right-to-left sentence may well open with a Latin name.
function write(element, content) {
  element.textContent = content ?? "";
  element.dir = document.dir === "rtl" && /[\u0590-\u08ff]/.test(content) ? "rtl" : "auto";
  return element;
}

const text = (id, content) => write(byId(id), content);

// Such as make("p.small", "Some text") or make("ul", ...items). Empty parts are passed over.
function make(selector, ...parts) {
  const [tag, className = ""] = selector.split(".");
  const element = Object.assign(document.createElement(tag), {className});
  if (parts.length === 1 && typeof parts[0] === "string") return write(element, parts[0]);
  element.append(...parts.filter(Boolean));
  return element;
}

// Its content is made when it is first opened.
function fold(summary, content) {
  const element = make("details", summary);
  element.addEventListener("toggle", () => element.append(...content()), {once: true});
  return element;
}

function button(parent, label, action) {
  const element = make("button", label);
  // The second click of a double click would land on the next question.
  element.onclick = event => { if (event.detail < 2) act(action); };
  byId(parent).append(element);
  return element;
}
