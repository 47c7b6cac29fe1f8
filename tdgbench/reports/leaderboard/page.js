// Every figure was computed and written out by Python. This script only picks, sorts and saves.
const views = JSON.parse(document.getElementById("data").textContent);
const [suite, horizon, over, first, second, shown] = ["suite", "horizon", "over", "first", "second", "view"].map((id) =>
  document.getElementById(id),
);
const VERDICTS = { b: "better", w: "worse", u: "unclear" };
const sorts = {}; // by table: the heading that it is sorted by, and whether the worst comes first
let current;

function offer(select, choices, ...preferred) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  const values = choices.map(([value]) => String(value));
  select.value = preferred.find((value) => values.includes(value)) ?? values[0];
}

function show(wantedHorizon = horizon.value) {
  const names = Object.keys(views).filter((name) => views[name].suite === suite.value);
  const horizons = new Map(names.map((name) => [views[name].horizon, document.getElementById(name).dataset.horizon]));
  offer(horizon, [...horizons], wantedHorizon);
  const named = () => `${suite.value}-h${horizon.value}-${over.value}`;
  over.options[1].disabled = !(`${suite.value}-h${horizon.value}-worst` in views);
  if (!(named() in views)) over.value = "mean";
  const template = document.getElementById(named());
  current = views[named()];
  shown.replaceChildren(template.content.cloneNode(true));
  document.getElementById("description").textContent = template.dataset.description;
  shown.querySelectorAll("[data-table]").forEach(sort);
  const leader = shown.querySelector("tbody tr").dataset.method;
  offer(first, current.methods, first.value, leader);
  const others = current.methods.map(([name]) => name).filter((name) => name !== first.value);
  offer(second, current.methods, second.value, ...others.filter((name) => name === current.baseline), ...others);
  compare();
}

function sort(section) {
  const { heading, reversed } = sorts[section.dataset.table] ?? {};
  const headings = [...section.querySelectorAll("thead th")];
  const column = headings.findIndex((cell) => cell.textContent === heading);
  headings.forEach((cell) => cell.removeAttribute("aria-sort"));
  if (column < 0) return;
  const body = section.querySelector("tbody");
  const rows = [...body.rows].filter((row) => !column || "key" in row.cells[column].dataset); // the others stay last
  const order = (a, b) => (column ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent));
  body.prepend(...rows.sort((a, b) => (reversed ? -1 : 1) * order(a.cells[column], b.cells[column])));
  const isNegated = column && rows.some((row) => row.cells[column].dataset.key < 0); // more is better
  headings[column].setAttribute("aria-sort", Boolean(isNegated) === reversed ? "ascending" : "descending");
}

function compare() {
  const [answer, verdicts] = current.pairs[`${first.value} ${second.value}`] ?? [];
  const none = first.value === second.value ? "Choose two different methods." : "They have no data set in common.";
  document.getElementById("answer").textContent = answer ?? none;
  const scores = shown.querySelector("[data-table=scores]");
  const headings = scores.querySelectorAll("thead button");
  const rows = [first, second].map(({ value }) => scores.querySelector(`tr[data-method="${CSS.escape(value)}"]`));
  const table = document.getElementById("duel");
  table.replaceChildren();
  if (!answer) return;
  const labels = [first, second].map((select) => select.selectedOptions[0].text);
  table.createTHead().insertRow().append(...["Data set", ...labels, "Verdict"].map((text) => header("col", text)));
  const body = table.createTBody();
  [...verdicts].forEach((letter, index) => {
    if (!VERDICTS[letter]) return;
    const row = body.insertRow();
    row.append(header("row", ...headings[index + 1].cloneNode(true).childNodes));
    const texts = rows.map((own) => own.cells[index + 1].firstChild.textContent);
    [...texts, VERDICTS[letter]].forEach((text) => row.insertCell().append(text));
  });
}

function header(scope, ...content) {
  const cell = Object.assign(document.createElement("th"), { scope });
  cell.append(...content);
  return cell;
}

function save(name) {
  const href = URL.createObjectURL(new Blob([current.files[name]], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// The address holds the choices, so that a view can be linked to.
function follow() {
  const linked = views[location.hash.slice(1)];
  if (linked) [suite.value, over.value] = [linked.suite, linked.over];
  if (linked || !current) show(String(linked?.horizon));
}

shown.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.file) save(button.dataset.file);
  if (!button?.dataset.sort) return;
  const section = button.closest("[data-table]");
  const before = sorts[section.dataset.table];
  const heading = button.textContent;
  sorts[section.dataset.table] = { heading, reversed: before?.heading === heading && !before.reversed };
  sort(section);
});
document.getElementById("choices").addEventListener("change", () => {
  show();
  history.replaceState(null, "", `#${suite.value}-h${horizon.value}-${over.value}`);
});
document.getElementById("compare").addEventListener("change", compare);
addEventListener("hashchange", follow);
follow();
