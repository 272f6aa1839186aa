// Writes what the reader types into every snippet on the page that lacks that value.

const typed = new Map();

function shellWord(value) {
  // A leading ~/ stays outside the quotes, where the shell still expands it.
  const home = value.startsWith("~/") ? "~/" : "";
  const rest = value.slice(home.length);
  return home + (/^[\w@%+=:,./-]*$/.test(rest) ? rest : `'${rest.replaceAll("'", `'"'"'`)}'`);
}

// `before` is the text of the line up to the slot, which tells whether a string is open.
function literal(value, language, before) {
  const open = before.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, "").match(/["']/)?.[0];
  const escaped = JSON.stringify(value).slice(1, -1);
  if (open === '"') return escaped;
  if (open) return language === "yaml" ? value.replaceAll("'", "''") : escaped.replaceAll("'", "\\'");
  const bare = {
    yaml: /^[\w./](?:[\w./:@+-]*[\w./])?$/,
    python: /\b(?:import|from) +$/.test(before) ? /^[\w.]+$/ : /^(?:True|False|None)$/,
    pbtxt: /^(?:true|false|(?:TYPE|KIND)_[A-Z0-9]+)$/,
    json: /^(?:true|false|null)$/,
  };
  return bare[language]?.test(value) || /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(value) ? value : `"${escaped}"`;
}

function quoted(value, slot) {
  const { language } = slot.closest(".command").dataset;
  if (language === "bash") return shellWord(value);
  if (language === "text") return value;
  const before = new Range();
  before.setStart(slot.parentNode, 0);
  before.setEndBefore(slot);
  return literal(value, language, before.toString().split("\n").at(-1));
}

function fill() {
  for (const { dataset, defaultValue } of document.querySelectorAll("[data-fills]")) {
    if (defaultValue && !typed.has(dataset.fills)) typed.set(dataset.fills, defaultValue);
  }
  for (const slot of document.querySelectorAll(".slot")) {
    const value = typed.get(slot.dataset.slot)?.trim();
    slot.textContent = value ? quoted(value, slot) : `{{ ${slot.dataset.slot} }}`;
    slot.classList.toggle("filled", Boolean(value));
  }
  for (const field of document.querySelectorAll("[data-fills]")) {
    const value = typed.get(field.dataset.fills) ?? "";
    if (field.value !== value) field.value = value;
  }
}

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.fills) return;
  typed.set(target.dataset.fills, target.value);
  fill();
});
document.addEventListener("htmx:afterSwap", fill);
fill();
