import { attached, finishRecording } from "./attachments.js";
import { byId } from "./dom.js";
import { ask } from "./server.js";

const SPOKEN_BY = /^(\p{L}[\p{L}.'-]*(?: \p{Lu}[\p{L}.'-]*){0,2}):\s+(\S.*)$/u;

let underWay = null;
let edits = 0;

function turnsIn(text) {
  return text.split("\n").map((line) => line.trim()).filter(Boolean).map((line) => {
    const [, speaker, said] = SPOKEN_BY.exec(line) ?? [];
    return speaker ? { speaker, text: said } : { text: line };
  });
}

function readForm() {
  const form = new FormData();
  form.set("text", byId("text").value);
  form.set("context", JSON.stringify(turnsIn(byId("context").value)));
  form.set("speaker", byId("speaker").value.trim());
  for (const { kind, file } of attached.values()) form.set(kind, file);
  return form;
}

function markStale(stale) {
  byId("stale").hidden = !(stale && byId("verdict").querySelector(".explanation"));
}

async function judge() {
  await finishRecording();
  if (!byId("text").value.trim() && !attached.size) {
    byId("judge-error").textContent = "Type something, or add a picture or a clip.";
    return byId("text").focus();
  }
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  const [result, editsWhenAsked] = [byId("verdict"), edits];
  byId("judge-error").textContent = "";
  byId("announcement").textContent = "Judging";
  result.ariaBusy = "true";
  try {
    const response = await ask("page/explanation", readForm(), signal);
    // The server's template has escaped all that came from the user.
    result.innerHTML = await response.text();
    markStale(edits !== editsWhenAsked);
    byId("announcement").textContent = result.querySelector(".verdict").textContent;
    const { top, bottom } = result.querySelector(".verdict").getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) byId("result").scrollIntoView();
  } catch (error) {
    if (signal.aborted) return;
    result.querySelector(".explanation")?.remove();
    markStale(false);
    byId("announcement").textContent = "";
    byId("judge-error").textContent = error.message;
  }
  result.ariaBusy = "false";
}

byId("judge").addEventListener("submit", (event) => {
  event.preventDefault();
  judge();
});
byId("judge").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  judge();
});
byId("judge").addEventListener("input", () => markStale(++edits));
byId("key").addEventListener("keydown", (event) => {
  if (event.key === "Enter") (byId("score-error").textContent ? byId("score") : byId("judge")).requestSubmit();
});
