// The annotator's and the adjudicator's page: the guidelines, then four items at a time.

import { byId, element } from "./dom.js";
import { QuestionCard } from "./question.js";
import { ANSWER_NAMES, Card, act, badge, pause, pauseAll, play, request } from "./site.js";

const PAGE_SIZE = 4;
// An answered item stays put for this long, so that a double tap lands on it twice.
const AFTER_A_KEY_MS = 250;
const AFTER_A_TAP_MS = 500;
const NEW_PAGE_MS = 300; // before this, nobody has seen its items
const ITEM_IS_GONE = [404, 409];

let cards = [];
let current;
let round;
let steps;
let unfinished = 0; // answers and undos; until they are done, no key gives another

function choose(card, andPlay = true) {
  if (!card) return;
  current = card;
  for (const each of cards) each.node.classList.toggle("current", each === card);
  if (!andPlay || byId("work").hidden || document.activeElement.closest("form")) return;
  card.node.focus({ preventScroll: true });
  card.node.scrollIntoView({ block: card.node.offsetHeight > innerHeight ? "start" : "nearest" });
  pauseAll();
  play(card.player);
}

function showWorkDone(reply) {
  const { done, total } = reply.progress;
  steps = reply.steps;
  Object.assign(byId("bar"), { max: total || 1, value: done });
  byId("count").textContent = `${done.toLocaleString()} of ${total.toLocaleString()}`;
}

const cardOf = (item) => cards.find((card) => card.item.number === item.number);
const events = {
  touched: (card) => card.ready && choose(card, false),
  answered: (card, given) => answer(card, given, AFTER_A_TAP_MS),
  corrected: (later) => later.forEach((item) => cardOf(item)?.showWords(item)),
};

// `first` is an item that undo has brought back. An item with an open correction stays.
async function loadPage(first) {
  const page = await request("GET", "page");
  const others = page.items.filter((item) => item.number !== first?.number);
  const items = (first ? [first, ...others] : others).slice(0, PAGE_SIZE);
  for (const card of cards) if (!card.editing) card.node.remove();
  cards = cards.filter((card) => card.editing);
  for (const item of items) cardOf(item)?.showAnswer(item.answer);
  const fresh = items.filter((item) => !cardOf(item)).map((item) => new QuestionCard(item, events));
  cards.push(...fresh);
  [round, current] = [page.round, undefined];
  byId("round").textContent = ` · round ${round}`;
  byId("items").append(...fresh.map((card) => card.node));
  byId("finished").hidden = cards.length > 0;
  showWorkDone(page);
  if (!document.activeElement.closest("form")) scrollTo(0, 0);
  if (!byId("work").hidden) await pause(NEW_PAGE_MS);
  for (const card of fresh) card.ready = true;
  return fresh[0] ?? cards[0];
}

// `work` gives the item to go on with, which is chosen just as keys count again.
function exclusively(work) {
  unfinished += 1;
  act(async () => {
    let next;
    try {
      next = await work();
    } finally {
      unfinished -= 1;
      choose(next);
    }
  });
}

// The card is the one on screen when the answer was given, however late it is sent.
function answer(card, given, stayMs) {
  if (!card?.ready) return;
  const [body, stayed] = [{ answer: given, round }, pause(stayMs)];
  card.showStatus("Saving…");
  exclusively(async () => {
    try {
      showWorkDone(await request("PUT", `items/${card.item.number}/answer`, body));
    } catch (error) {
      card.showStatus("Not saved yet");
      choose(ITEM_IS_GONE.includes(error.status) ? await loadPage() : card);
      throw error;
    }
    card.showAnswer(given);
    if (unfinished === 1) await stayed;
    if (unfinished > 1 || !cards.includes(card)) return undefined;
    const open = [...cards.slice(cards.indexOf(card)), ...cards].find((each) => !each.item.answer);
    return open ?? loadPage();
  });
}

function undo() {
  exclusively(async () => {
    const asked = steps;
    const reply = await request("POST", "undo", { steps: asked });
    showWorkDone(reply);
    if (!reply.item && reply.steps === asked) throw new Error("there is nothing to undo");
    const card = reply.item && cardOf(reply.item);
    card?.showAnswer(reply.item.answer);
    return card ?? loadPage(reply.item);
  });
}

function showGuidelines(shown) {
  byId("intro").hidden = !shown;
  byId("undo").disabled = byId("work").hidden = shown;
  pauseAll();
  scrollTo(0, 0);
  if (!shown) choose(current);
}

function togglePlayer() {
  const playing = [...document.querySelectorAll("video, audio")].some((each) => !each.paused);
  return playing ? pauseAll() : void play(current?.player);
}

const step = (by) => () => choose(cards[cards.indexOf(current) + by]);
const answerKey = (given) => () => unfinished || answer(current, given, AFTER_A_KEY_MS);
const KEYS = {
  s: answerKey("sarcastic"),
  n: answerKey("not_sarcastic"),
  f: answerKey("flagged"),
  c: () => current?.toggleContext(),
  e: () => current?.setEditing(true),
  u: undo,
  g: () => showGuidelines(true),
  " ": togglePlayer,
  arrowleft: step(-1),
  arrowright: step(1),
  ...Object.fromEntries([1, 2, 3, 4].map((place) => [place, () => choose(cards[place - 1])])),
};
const start = () => showGuidelines(false);
const KEYS_IN_GUIDELINES = { enter: start, escape: start, g: start };

// Space, Enter and the arrows keep their usual meaning on a control that has the focus.
function belongsToControl({ target, key }) {
  if (target.closest("form")) return true;
  if (target.matches("video, audio")) return key === " " || key.startsWith("Arrow");
  return target.matches(":is(button, a):focus-visible") && (key === " " || key === "Enter");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
  const action = (byId("work").hidden ? KEYS_IN_GUIDELINES : KEYS)[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});
byId("start").onclick = start;
byId("help").onclick = () => showGuidelines(byId("intro").hidden);
byId("undo").onclick = undo;

async function showExamples() {
  const examples = await request("GET", "examples");
  byId("examples-title").hidden = !examples.length;
  for (const item of examples) {
    const note = element("span", { className: "muted" }, item.note ?? "");
    const verdict = badge(item.answer, ANSWER_NAMES[item.answer]);
    byId("examples").append(new Card(item).readOnly(verdict, note));
  }
}

showGuidelines(true);
exclusively(async () => (await Promise.all([loadPage(), showExamples()]))[0]);
