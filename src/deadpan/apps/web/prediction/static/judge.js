import { attached, finishRecording } from "./attachments.js";
import { byId } from "./dom.js";
import { ask } from "./server.js";

const SPOKEN_BY = /^([^:]+):\s*(\S.*)$/u;

let underWay = null;
let edits = 0;

// “Disaster: we are moving” and “Ana: we are moving” look alike, so the user says which it is.
function turnsIn(text, named) {
  return text.split("\n").map((line) => line.trim()).filter(Boolean).map((line) => {
    const [, speaker, said] = (named && SPOKEN_BY.exec(line)) || [];
    return speaker ? { speaker: speaker.trim(), text: said } : { text: line };
  });
}

function readForm() {
  const form = new FormData();
  form.set("text", byId("text").value);
  form.set("language", byId("language").value.trim());
  if (byId("dialogue").open) {
    form.set("context", JSON.stringify(turnsIn(byId("context").value, byId("named").checked)));
    form.set("speaker", byId("speaker").value.trim());
  }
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
    if (error.reply?.language) byId("language-box").hidden = false;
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
byId("dialogue").addEventListener("toggle", () => {
  if (byId("context").value.trim() || byId("speaker").value.trim()) markStale(++edits);
});
byId("key").addEventListener("keydown", (event) => {
  if (event.key === "Enter") (byId("score-error").textContent ? byId("score") : byId("judge")).requestSubmit();
});
