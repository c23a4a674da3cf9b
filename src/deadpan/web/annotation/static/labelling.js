// The annotator's and the adjudicator's page: the guidelines, then four items at a time.

import { ANSWER_NAMES, Card, act, badge, byId, element, pauseAll, play, request } from "./site.js";

const PAGE_SIZE = 4;
const PAUSE_BEFORE_NEXT_PAGE_MS = 250;
const ROUND_IS_OVER = 409;

let cards = [];
let current;
let round;

class QuestionCard extends Card {
  constructor(item) {
    super(item);
    this.showAnswer(item.answer);
    this.node.onpointerdown = () => choose(this, false);
    for (const button of this.node.querySelectorAll("[data-answer]")) {
      button.onclick = () => act(() => answer(this, button.dataset.answer));
    }
    this.form = this.part("form");
    this.part(".edit").onclick = () => this.setEditing(true);
    this.form.onreset = () => this.setEditing(false);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      act(() => this.saveCorrection());
    };
    this.form.onkeydown = (event) => {
      if (event.key === "Escape") this.form.reset();
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.name) {
        event.preventDefault();
        this.form.requestSubmit();
      }
    };
  }

  showAnswer(given) {
    this.item.answer = given;
    for (const button of this.node.querySelectorAll("[data-answer]")) {
      button.setAttribute("aria-pressed", button.dataset.answer === given);
    }
  }

  setEditing(editing) {
    this.form.hidden = !editing;
    this.part(".words").hidden = this.part(".actions").hidden = editing;
    this.form.elements.text.value = this.item.text ?? "";
    this.form.elements.speaker.value = this.item.speaker ?? "";
    (editing ? this.form.elements.text : this.node).focus();
  }

  async saveCorrection() {
    const words = Object.fromEntries(new FormData(this.form));
    this.showWords(await request("PUT", `items/${this.item.number}/words`, words));
    this.setEditing(false);
  }
}

function choose(card, andPlay = true) {
  if (!card) return;
  current = card;
  for (const each of cards) each.node.classList.toggle("current", each === card);
  if (!andPlay || byId("work").hidden) return;
  card.node.focus({ preventScroll: true });
  card.node.scrollIntoView({ block: "nearest" });
  pauseAll();
  play(card.player);
}

function showProgress({ done, total }) {
  Object.assign(byId("bar"), { max: total || 1, value: done });
  byId("count").textContent = `${done.toLocaleString()} of ${total.toLocaleString()}`;
}

// `first` is an item that undo has brought back from an earlier page.
async function loadPage(first) {
  const page = await request("GET", "page");
  const others = page.items.filter((item) => item.number !== first?.number);
  const items = (first ? [first, ...others] : others).slice(0, PAGE_SIZE);
  round = page.round;
  cards = items.map((item) => new QuestionCard(item));
  current = undefined;
  byId("round").textContent = ` · round ${round}`;
  byId("items").replaceChildren(...cards.map((card) => card.node));
  byId("finished").hidden = cards.length > 0;
  showProgress(page.progress);
  choose(cards[0]);
}

async function answer(card, given) {
  if (!cards.includes(card)) return;
  try {
    const body = { answer: given, round };
    showProgress((await request("PUT", `items/${card.item.number}/answer`, body)).progress);
  } catch (error) {
    if (error.status === ROUND_IS_OVER || error.status === 404) await loadPage();
    throw error;
  }
  card.showAnswer(given);
  const open = [...cards.slice(cards.indexOf(card)), ...cards].find((each) => !each.item.answer);
  if (open) return choose(open);
  await new Promise((resume) => setTimeout(resume, PAUSE_BEFORE_NEXT_PAGE_MS));
  await loadPage();
}

async function undo() {
  const { item, progress } = await request("POST", "undo");
  if (!item) throw new Error("there is nothing to undo");
  const card = cards.find((each) => each.item.number === item.number);
  if (!card) return loadPage(item);
  card.showAnswer(item.answer);
  showProgress(progress);
  choose(card);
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
const KEYS = {
  s: () => answer(current, "sarcastic"),
  n: () => answer(current, "not_sarcastic"),
  f: () => answer(current, "flagged"),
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
  if (action === start) start();
  else if (!event.repeat) act(action);
});
byId("start").onclick = start;
byId("help").onclick = () => showGuidelines(byId("intro").hidden);
byId("undo").onclick = () => act(undo);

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
act(() => Promise.all([showExamples(), loadPage()]));
