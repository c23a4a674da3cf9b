// The annotator's and the adjudicator's page: the guidelines, and the keys that work the items.

import { byId, element } from "./dom.js";
import { outbox } from "./outbox.js";
import { answer, choose, draw, moveOn, state, undo } from "./sheet.js";
import { ANSWER_NAMES, Card, badge, pauseAll, play, request, sentence } from "./site.js";
import { send } from "./work.js";

const ANSWER_KEYS = { s: "sarcastic", n: "not_sarcastic", f: "flagged" };
const PLAYERS = "video, audio";

function showGuidelines(shown) {
  byId("intro").hidden = !shown;
  byId("undo").disabled = byId("work").hidden = shown;
  pauseAll();
  scrollTo(0, 0);
  if (!shown) choose(state.chosen);
}

function togglePlayer() {
  const playing = [...document.querySelectorAll(PLAYERS)].some((each) => !each.paused);
  return playing ? pauseAll() : void play(state.chosen?.player);
}

const neighbour = (by) => state.cards[state.cards.indexOf(state.chosen) + by];
const KEYS = {
  ...Object.fromEntries(Object.entries(ANSWER_KEYS).map(([key, given]) => [key, () => answer(state.chosen, given, "key")])),
  ...Object.fromEntries([1, 2, 3, 4].map((place) => [place, () => choose(state.cards[place - 1])])),
  c: () => state.chosen?.toggleContext(),
  e: () => state.chosen?.edit(),
  u: undo,
  g: () => showGuidelines(true),
  " ": togglePlayer,
  arrowleft: () => choose(neighbour(-1)),
  arrowright: () => (neighbour(1) ? choose(neighbour(1)) : moveOn()),
};
const start = () => showGuidelines(false);
const KEYS_IN_GUIDELINES = { enter: start, escape: start, g: start };

// Space, Enter and the arrows keep their usual meaning on a control that has the focus.
function belongsToControl({ target, key }) {
  if (target.closest("form")) return true;
  if (target.matches(PLAYERS)) return key === " " || key.startsWith("Arrow");
  return target.matches(":is(button, a):focus-visible") && (key === " " || key === "Enter");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
  const key = event.key.toLowerCase();
  const action = (byId("work").hidden ? KEYS_IN_GUIDELINES : KEYS)[key];
  if (!action) return;
  event.preventDefault();
  if (event.repeat) return;
  // Only the same key again is a double press. Any other is meant for the next item.
  if (state.stay?.by === "key" && state.stay.given !== ANSWER_KEYS[key] && action !== undo) moveOn();
  action();
});

// A player's inner buttons keep every key from the page, so the focus rests on the player itself.
for (const type of ["focusin", "play", "pause", "seeked", "volumechange"]) {
  document.addEventListener(type, ({ target }) => {
    if (target === document.activeElement && target.matches(PLAYERS)) target.focus({ preventScroll: true });
  }, true);
}
document.addEventListener("keydown", (event) => {
  if (event.key !== "Tab" || event.shiftKey || !event.target.matches(PLAYERS)) return;
  const stops = [...document.querySelectorAll(`a, button:enabled, input, ${PLAYERS}`)].filter((each) => each.offsetParent);
  event.preventDefault();
  stops[stops.indexOf(event.target) + 1]?.focus();
});

addEventListener("beforeunload", (event) => {
  if (outbox.length || state.cards.some((card) => card.editing)) event.preventDefault();
});
byId("start").onclick = start;
byId("help").onclick = () => showGuidelines(byId("intro").hidden);
byId("undo").onclick = undo;
byId("dismiss").onclick = () => {
  state.losses = [];
  draw();
};

function showExamples(examples) {
  byId("examples-title").hidden = !examples.length;
  for (const item of examples) {
    const note = element("span", { className: "muted" }, item.note ?? "");
    const verdict = badge(item.answer, ANSWER_NAMES[item.answer]);
    byId("examples").append(new Card(item).readOnly(verdict, note));
  }
}

showGuidelines(true);
draw();
send();
request("examples").then(showExamples, (error) => {
  byId("examples").textContent = sentence(`the examples could not be loaded: ${error.message}`);
});
