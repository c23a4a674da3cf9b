import { attached, finishRecording } from "./attachments.js";
import { byId, post } from "./server.js";

const SPOKEN_BY = /^(\p{L}[\p{L}.'-]*(?: \p{Lu}[\p{L}.'-]*){0,2}):\s+(\S.*)$/u;

let underWay = null;

function turnsIn(text) {
  return text.split("\n").map((line) => line.trim()).filter(Boolean).map((line) => {
    const [, speaker, said] = SPOKEN_BY.exec(line) ?? [];
    return speaker ? { speaker, text: said } : { text: line };
  });
}

function readForm() {
  const form = new FormData();
  form.set("text", byId("text").value);
  if (byId("dialogue").open) {
    form.set("context", JSON.stringify(turnsIn(byId("context").value)));
    form.set("speaker", byId("speaker").value.trim());
  }
  for (const { kind, file } of attached.values()) form.set(kind, file);
  return form;
}

async function judge() {
  await finishRecording();
  if (!byId("text").value.trim() && !attached.size) {
    byId("judge-error").textContent = "Type something, or add a picture or a clip.";
    return byId("text").focus();
  }
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  const result = byId("result");
  byId("judge-error").textContent = "";
  byId("announcement").textContent = "Judging";
  result.ariaBusy = "true";
  try {
    const response = await post("page/explanation", readForm(), signal);
    // The server's template has escaped all that came from the user.
    result.innerHTML = await response.text();
    result.classList.remove("stale");
    byId("announcement").textContent = result.querySelector(".verdict").textContent;
    result.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (signal.aborted) return;
    result.querySelector(".explanation")?.remove();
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
byId("judge").addEventListener("input", () => byId("result").classList.add("stale"));
byId("key").addEventListener("keydown", (event) => {
  if (event.key === "Enter") (byId("score-error").textContent ? byId("score") : byId("judge")).requestSubmit();
});
