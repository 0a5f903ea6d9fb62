// Walks the tree that build.py works out. `path` holds the node after each answer so far.
const path = [SURVEY.tree];
const byId = (id) => document.getElementById(id);

function guess(statement, chance) {
  const row = document.createElement("label");
  const bar = Object.assign(document.createElement("progress"), { max: 100, value: chance });
  const number = Object.assign(document.createElement("b"), { textContent: `${Math.min(99, Math.max(1, chance))}%` });
  row.append(statement, bar, number);
  return row;
}

function show() {
  const node = path.at(-1), finished = !node.next;
  byId("progress").textContent = finished ? "" : `Question ${path.length} of ${SURVEY.length}`;
  byId("statement").textContent = finished ? "That is all. How many of the guesses below are right?" : SURVEY.statements[node.ask];
  byId("oppose").disabled = byId("support").disabled = finished;
  byId("undo").disabled = path.length === 1;

  // Show the guesses that the answers have moved the most, and all of them at the end.
  const asked = path.map((each) => each.ask);
  const moved = (j) => Math.abs(node.chances[j] - SURVEY.tree.chances[j]);
  const others = [...SURVEY.statements.keys()].filter((j) => !asked.includes(j)).sort((a, b) => moved(b) - moved(a));
  const shown = finished ? others : others.slice(0, 5);
  byId("guesses").replaceChildren(...shown.map((j) => guess(SURVEY.statements[j], node.chances[j])));
}

["oppose", "support"].forEach((id, level) => {
  byId(id).onclick = (event) => {
    if (event.detail > 1) return; // a double click answers one question
    path.push(path.at(-1).next[level]);
    show();
  };
});
byId("undo").onclick = () => {
  path.pop();
  show();
};
show();
