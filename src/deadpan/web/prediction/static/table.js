import { byId, post } from "./server.js";

let address = null;

function downloadName(response) {
  const header = response.headers.get("Content-Disposition");
  const encoded = /filename\*=utf-8''(.+)/i.exec(header);
  return encoded ? decodeURIComponent(encoded[1]) : /filename="(.+)"/.exec(header)[1];
}

function describe({ rows, sarcastic, errors, ignored_columns: ignored }) {
  const count = (number) => number.toLocaleString("en");
  return [
    `${count(rows)} ${rows === 1 ? "row" : "rows"}, ${count(sarcastic)} sarcastic.`,
    errors ? `${count(errors)} could not be scored; sarcasm_error says why.` : "",
    ignored.length ? `The files named under ${ignored.join(" and ")} were not read; deadpan score reads them.` : "",
    "",
  ].join(" ");
}

byId("score").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (byId("score").ariaBusy === "true") return;
  const form = new FormData();
  form.set("table", byId("table").files[0]);
  form.set("text_column", byId("text-column").value);
  byId("score").ariaBusy = "true";
  byId("score-error").textContent = "";
  byId("score-status").textContent = "Scoring…";
  try {
    const response = await post("v1/score", form);
    if (address) URL.revokeObjectURL(address);
    address = URL.createObjectURL(await response.blob());
    const name = downloadName(response);
    const link = Object.assign(document.createElement("a"), { href: address, download: name, textContent: name });
    byId("score-status").replaceChildren(describe(JSON.parse(response.headers.get("Deadpan-Summary"))), link);
    link.click();
  } catch (error) {
    byId("score-status").textContent = "";
    byId("score-error").textContent = error.message;
  }
  byId("score").ariaBusy = "false";
});
