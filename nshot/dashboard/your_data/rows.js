// A list of texts, each with a choice of label, for the mouse and the keyboard. Each decision is kept at once.
const SKIPPED = "";
const shown = new Set();

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function build(root, data, setStateValue) {
  const labels = [...data.labels];
  let current;

  const decide = (row, value) => {
    row.value = value;
    window.nshotKeepLabels({ [row.key]: value });
    row.show();
  };
  const point = (row) => {
    current = row;
    for (const other of rows) other.line.ariaCurrent = other === row ? "true" : null;
  };
  const goOn = (row) => (rows[rows.indexOf(row) + 1]?.choice ?? next).focus();
  const rows = data.rows.map((given) => {
    const row = { ...given };
    const status = element("small", { className: "status" });
    const choice = element("select", { ariaLabel: `Label for: ${row.text}` }, ...labels.map((own) => new Option(own, own)));
    const settle = (value) => {
      decide(row, value);
      goOn(row);
    };
    const confirm = element("button", { textContent: "Confirm", tabIndex: -1, onclick: () => settle(choice.value) });
    const pass = element("button", { textContent: data.pass, tabIndex: -1, onclick: () => settle(row.passed) });
    const texts = element("div", { className: "text" }, ...[row.text, row.pair].filter(Boolean).map((text) => element("p", { textContent: text, dir: "auto" })));
    const line = element("li", {}, texts, element("div", { className: "choice" }, choice, confirm, pass, status));
    choice.onchange = () => decide(row, choice.value);
    choice.onfocus = () => point(row);
    choice.onkeydown = (event) => {
      const actions = { Enter: confirm, Delete: pass };
      if (event.key in actions) actions[event.key].click();
      else if (event.key === "+") name.focus();
      else return;
      event.preventDefault();
    };
    row.show = () => {
      choice.value = row.value || row.guess;
      line.className = row.value === null ? "open" : "decided";
      if (row.value === null) status.textContent = row.note;
      else status.textContent = row.value === SKIPPED ? "Skipped" : "✓ Labelled";
    };
    row.show();
    return Object.assign(row, { choice, line });
  });

  const name = element("input", { placeholder: "New category", ariaLabel: "New category", maxLength: 100 });
  name.onfocus = () => point(current ?? rows[0]);
  const addCategory = () => {
    const typed = name.value.trim().replace(/\s+/g, " ");
    if (!typed) return;
    const label = labels.find((own) => own.toLowerCase() === typed.toLowerCase()) ?? typed;
    if (!labels.includes(label)) {
      labels.push(label);
      for (const row of rows) row.choice.append(new Option(label, label));
    }
    name.value = "";
    const row = current ?? rows[0];
    decide(row, label);
    goOn(row);
  };
  name.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    addCategory();
  };
  const next = element("button", { textContent: data.next, className: "primary", onclick: () => setStateValue("done", data.id) });
  const rest = element("button", { textContent: "Confirm the rest" });
  rest.onclick = () => {
    for (const row of rows) if (row.value === null) decide(row, row.choice.value);
    next.focus();
  };
  const add = element("button", { textContent: "Give it to this row", onclick: addCategory });

  root.replaceChildren(element("ol", {}, ...rows.map((row) => row.line)), element("footer", {}, next, rest, name, add));
  root.onkeydown = root.onkeyup = (event) => event.stopPropagation(); // Streamlit has shortcuts on letters
  point(rows.find((row) => row.value === null));
  if (!shown.has(data.id)) current?.choice.focus();
  shown.add(data.id);
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".rows");
  const identity = JSON.stringify([data.id, data.listed]);
  if (root.dataset.identity !== identity) build(root, data, setStateValue);
  root.dataset.identity = identity;
}
