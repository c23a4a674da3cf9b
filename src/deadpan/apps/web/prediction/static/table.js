// A table of posts: look at it, choose how it is read, score it, download it.

import { byId, element } from "./dom.js";
import { ask } from "./server.js";

const ROLES = ["text", "context", "tags"];
const HEADER_CHOICES = 10;
const PROGRESS_EVERY_MS = 500;

let chosen = {}; // what the user changed; the server decides the rest
let shown = null;
let download = null;
let underWay = null;

const count = (number) => number.toLocaleString("en");
const rowsIn = (number) => `${count(number)} ${number === 1 ? "row" : "rows"}`;
// An empty value means no column, so a space stands for the one whose header is blank.
const valueOf = (name) => (name === "" ? " " : name);
const labelOf = (name) => name.trim() || "(unnamed)";
const notes = (messages) => messages.map((each) => element("p", { className: "warning" }, `Note: ${each}.`));

function readForm() {
  const form = new FormData();
  form.set("table", byId("table").files[0]);
  form.set("encoding", byId("encoding").value);
  for (const [field, value] of Object.entries(chosen)) form.set(field, value);
  return form;
}

// Runs one request at a time; a newer one replaces it.
async function run(work) {
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  byId("score-error").textContent = "";
  byId("score-status").replaceChildren();
  byId("start").disabled = true;
  byId("cancel").hidden = work !== score;
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    byId("score-status").replaceChildren();
    byId("score-error").textContent = error.message;
    if (error.file) forgetFile();
  }
  byId("cancel").hidden = true;
  for (const field of ["encoding", "records"]) {
    if (byId("score").textContent.includes(`the ${field} field`)) byId(`${field}-box`).hidden = false;
  }
  byId("start").disabled = !shown || Boolean(shown.problem);
}

// Otherwise choosing the same file again would be no change.
function forgetFile() {
  [byId("table").value, shown] = ["", null];
  byId("preview").hidden = true;
}

function offer(field, options, value) {
  byId(field).replaceChildren(...options.map(([each, label]) => new Option(label ?? each, each)));
  byId(field).value = value;
  byId(field).parentElement.hidden = options.length < 2;
}

function showPreview({ columns, rows, roles, total, sheet, sheets, header, warnings, problem, ...rest }) {
  offer("sheet", sheets.map((name) => [name]), sheet);
  byId("records-box").hidden = !rest.has_records;
  byId("records").value = chosen.records ?? "";
  const numbers = Array.from({ length: Math.max(header, HEADER_CHOICES) + 1 }, (_, number) => number);
  offer("header", header === null ? [] : numbers.map((n) => [n, n ? `Row ${n}` : "There is none"]), header);
  for (const role of ROLES) {
    const field = `${role}_column`;
    const none = ["", role === "text" ? "Choose one" : "None"];
    offer(field, [none, ...columns.map((name) => [valueOf(name), labelOf(name)])], valueOf(roles[role]) ?? chosen[field] ?? "");
  }
  const roleOf = (name) => Object.keys(roles).find((role) => roles[role] === name);
  const cell = (tag, place, ...content) =>
    element(tag, { className: roleOf(columns[place]) ? "read" : "", dir: "auto" }, ...content);
  const heading = (name, place) =>
    cell("th", place, labelOf(name), roleOf(name) ? element("small", {}, `read as ${roleOf(name)}`) : "");
  byId("rows").replaceChildren(
    element("tr", {}, ...columns.map(heading)),
    ...rows.map((row) => element("tr", {}, ...row.map((text, place) => cell("td", place, text)))),
  );
  const decided = [`The first ${rows.length} of ${rowsIn(total)}`, ...rest.notes].join("; ");
  byId("table-notes").replaceChildren(element("p", { className: "muted" }, `${decided}.`), ...notes(warnings));
  byId("score-error").textContent = problem ?? "";
  byId("preview").hidden = false;
}

function preview() {
  shown = null;
  run(async (signal) => {
    if (!byId("table").files.length) return;
    byId("score-status").textContent = "Reading…";
    shown = await (await ask("page/table", readForm(), signal)).json();
    byId("score-status").textContent = "";
    showPreview(shown);
  });
}

function showSummary(response, file) {
  const { rows, sarcastic, errors, warnings = [], first_errors: firstErrors = [], ignored_columns: ignored } =
    JSON.parse(response.headers.get("Deadpan-Summary"));
  const header = response.headers.get("Content-Disposition");
  const encoded = /filename\*=utf-8''(.+)/i.exec(header);
  const name = encoded ? decodeURIComponent(encoded[1]) : /filename="(.+)"/.exec(header)[1];
  if (download) URL.revokeObjectURL(download);
  download = URL.createObjectURL(file);
  const link = element("a", { href: download, download: name }, name);
  const share = rows > errors ? ` (${Math.round((100 * sarcastic) / (rows - errors))}% of those scored)` : "";
  if (ignored.length) warnings.push(`the files named under ${ignored.join(" and ")} were not read; deadpan score reads them`);
  byId("score-status").replaceChildren(
    element("p", {}, `${rowsIn(rows)}, ${count(sarcastic)} sarcastic${share}. `, link),
    ...notes(warnings.filter((each) => !shown.warnings.includes(each))),
    ...notes(errors ? [`${rowsIn(errors)} could not be scored; the column sarcasm_error says why for each`] : []),
    element("ul", { hidden: !errors }, ...firstErrors.map((each) => element("li", { dir: "auto" }, each))),
  );
  link.click();
}

async function score(signal) {
  const [form, job] = [readForm(), crypto.getRandomValues(new Uint32Array(4)).join("-")];
  form.set("job", job);
  const bar = element("progress", { max: shown.total, value: 0, ariaLabel: "Rows scored" });
  byId("score-status").replaceChildren(element("p", {}, `Scoring ${rowsIn(shown.total)}…`), bar);
  const timer = setInterval(async () => {
    const reply = await ask(`page/progress/${job}`).then((response) => response.json(), () => ({}));
    bar.value = Math.max(bar.value, reply.rows ?? 0);
  }, PROGRESS_EVERY_MS);
  try {
    const response = await ask("v1/score", form, signal);
    showSummary(response, await response.blob());
  } finally {
    clearInterval(timer);
  }
}

byId("score").addEventListener("change", ({ target }) => {
  if (target.id === "table") {
    byId("preview").hidden = byId("records-box").hidden = true;
    byId("encoding").value = byId("records").value = "";
  }
  // Another file, encoding, sheet, list or header has other columns.
  const kept = { table: {}, encoding: {}, sheet: {}, records: {}, header: chosen.sheet ? { sheet: chosen.sheet } : {} }[target.id] ?? chosen;
  chosen = ["table", "encoding"].includes(target.id) ? kept : { ...kept, [target.id]: target.value };
  preview();
});
byId("cancel").addEventListener("click", async () => {
  await run(() => (byId("score-status").textContent = "Cancelled."));
  byId("start").focus();
});
byId("score").addEventListener("submit", (event) => {
  event.preventDefault();
  if (shown) run(score);
  else preview();
});
