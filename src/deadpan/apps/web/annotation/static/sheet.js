// The four items on the screen, and which of them is chosen. Only the person moves that choice.

import { byId } from "./dom.js";
import { outbox } from "./outbox.js";
import { QuestionCard } from "./question.js";
import { pauseAll, play, sentence, showProblems } from "./site.js";
import * as work from "./work.js";

const PAGE_SIZE = 4;
// An answered item stays chosen for this long, so that a double press or tap lands on it twice.
const STAY_MS = { key: 150, tap: 500 };
const UNSEEN_MS = 300; // for this long, nobody has seen an item that has just appeared

export const state = {
  round: undefined,
  cards: [],
  chosen: undefined,
  stay: undefined, // { timer, by, given }, until the choice moves on from an answered item
  unseen: new Set(),
  refused: new Set(), // the numbers of items that take no answer any more
  hint: "", // why the last key or tap did nothing
  losses: [], // what the site refused, until that is dismissed
};

const isOpen = (card) => !state.refused.has(card.number) && !work.itemOf(card.number).answer;
const cardOf = (number) => state.cards.find((card) => card.number === number);

function statusOf(card, item) {
  if (item.unsaved) return work.site.trouble ? "Not saved yet" : "Saving…";
  if (state.refused.has(card.number)) return "Not saved";
  return card.loading ? "Loading the picture…" : "";
}

export function draw() {
  const { reply, trouble } = work.site;
  for (const card of state.cards) {
    const item = { ...card.item, ...work.itemOf(card.number) };
    card.show(item, { current: card === state.chosen && !state.unseen.has(card), status: statusOf(card, item) });
  }
  if (reply) {
    const { done, total } = reply.progress;
    Object.assign(byId("bar"), { max: total || 1, value: done });
    byId("count").textContent = `${done.toLocaleString()} of ${total.toLocaleString()}`;
    byId("round").textContent = ` · round ${reply.round}`;
  }
  byId("saving").textContent = outbox.length ? "Saving…" : "";
  byId("finished").hidden = state.cards.length > 0 || !work.isAllSaved();
  byId("waiting").hidden = state.cards.length > 0 || work.isAllSaved();
  byId("dismiss").hidden = !state.losses.length;
  const kept = outbox.length ? ` Changes not saved yet: ${outbox.length}. They are kept here and sent again.` : "";
  showProblems(...state.losses, trouble && sentence(trouble) + kept, state.hint);
}

function hint(why) {
  state.hint = sentence(why);
  draw();
}

// Chooses a card, brings it into view and plays it.
export function choose(card) {
  if (!card) return;
  const typing = document.activeElement.closest("form:not([hidden])");
  if (!typing) state.chosen = card;
  draw();
  if (typing || byId("work").hidden) return;
  card.node.focus({ preventScroll: true });
  card.node.scrollIntoView({ block: card.node.offsetHeight > innerHeight ? "start" : "nearest" });
  pauseAll();
  play(card.player);
}

const events = {
  touched(card) {
    state.chosen = card;
    draw();
  },
  answered: (card, given) => answer(card, given, "tap"),
  corrected(card, words, seen) {
    state.hint = "";
    work.correct(card.number, words, seen);
    draw();
  },
  loaded: draw,
};

function addCard(number) {
  const card = new QuestionCard(work.itemOf(number), events);
  state.cards.push(card);
  byId("items").append(card.node);
  if (!byId("work").hidden) state.unseen.add(card);
  setTimeout(() => state.unseen.delete(card) && draw(), UNSEEN_MS);
  return card;
}

// Deals the next items, from any that undo has brought back. An open correction stays.
function turnPage(...first) {
  const next = work.waiting().filter((number) => !state.refused.has(number));
  const numbers = [...new Set([...first, ...next])].slice(0, PAGE_SIZE);
  for (const card of state.cards) if (!card.editing) card.node.remove();
  state.cards = state.cards.filter((card) => card.editing);
  const dealt = numbers.map((number) => cardOf(number) ?? addCard(number));
  if (!cardOf(state.chosen?.number)?.editing) state.chosen = undefined;
  if (dealt.length && !document.activeElement.closest("form")) scrollTo(0, 0);
  choose(dealt[0]);
  draw();
}

function endStay() {
  clearTimeout(state.stay?.timer);
  state.stay = undefined;
}

// Goes on from the item that was just answered, unless the person has chosen another since.
export function moveOn(from = state.chosen) {
  endStay();
  const open = [...state.cards.slice(state.cards.indexOf(from)), ...state.cards].find(isOpen);
  if (!open) turnPage();
  else if (state.chosen === from) choose(open);
}

export function answer(card, given, by) {
  if (!card) return hint("there is no item to answer yet");
  const objection = state.unseen.has(card) ? "the item had only just appeared" : card.objectionTo(given);
  if (objection) return hint(`that did not count: ${objection}`);
  endStay();
  Object.assign(state, { chosen: card, hint: "" });
  state.refused.delete(card.number);
  work.answer(card.number, given);
  state.stay = { timer: setTimeout(moveOn, STAY_MS[by], card), by, given };
  draw();
}

export function undo() {
  const number = work.undo();
  if (!number) return hint(outbox.length ? "wait for the site before you undo more" : "there is nothing to undo");
  endStay();
  state.hint = "";
  if (cardOf(number)) choose(cardOf(number));
  else turnPage(number);
}

work.site.onchange = () => {
  const { round } = work.site.reply ?? {};
  if (round !== state.round) {
    endStay();
    state.refused.clear();
  }
  if (round !== state.round || state.cards.every((card) => card.editing && !isOpen(card))) turnPage();
  state.round = round;
  draw();
};

work.site.onrefusal = ({ number, route, body }, error, isKnown) => {
  const item = work.itemOf(number);
  const what = route === "words" ? `Your correction “${body.text}”` : body.undo ? "Your undo" : "Your answer";
  const where = item.text ? ` for “${item.text.slice(0, 50)}”` : "";
  if (route === "words" && isKnown) {
    const theirs = error.reply.words && [item.speaker, item.text].filter(Boolean).join(": ");
    const card = cardOf(number) ?? addCard(number);
    card.showWords(item);
    card.openForm(card.editing ? card.typed : body, theirs
      ? `Someone else has just corrected this to “${theirs}”, so yours is not saved. Save again to replace theirs, or cancel.`
      : sentence(error.message));
    return hint(`your correction is open again, since it was not saved: ${error.message}`);
  }
  if (route === "answer") state.refused.add(number);
  state.losses.push(`${what}${where} was not saved: ${error.message}.`);
  draw();
};
