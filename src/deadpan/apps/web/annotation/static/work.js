// The person's work as the page shows it: the site's last reply, with the outbox laid over it.

import { dequeue, enqueue, outbox } from "./outbox.js";
import { request } from "./site.js";

const WAITS_MS = [300, 1000, 2000, 5000]; // before each new try; the last one repeats
// Sending such a change again would not help. Any other error leaves it in the outbox.
const REFUSALS = [400, 404, 409, 413, 422];

const known = new Map(); // each item by its number, as the site last gave it
let sending = false;
let behind = true; // whether the site has more to tell than its last reply

// `reply` is the site's last. `trouble` says why there is no newer one.
export const site = { reply: null, trouble: "", onchange() {}, onrefusal() {} };

export function itemOf(number) {
  const item = { ...known.get(number), unsaved: false };
  for (const { route, body } of outbox.filter((change) => change.number === number)) {
    const changed = route === "answer" ? { answer: body.answer } : { text: body.text, speaker: body.speaker };
    Object.assign(item, changed, { unsaved: true });
  }
  return item;
}

// The numbers of the unanswered items in hand. Those that undo has brought back come first.
export function waiting() {
  const { steps = [], items = [], upcoming = [] } = site.reply ?? {};
  const inHand = [...steps.map((step) => step.item), ...items, ...upcoming];
  return [...new Set(inHand.map((item) => item.number))].filter((number) => !itemOf(number).answer);
}

export const isAllSaved = () => !behind && !outbox.length;

export function answer(number, given) {
  const previous = itemOf(number).answer;
  if (given !== previous) change(number, "answer", { answer: given, round: site.reply.round }, previous);
}

export function correct(number, words, seen) {
  change(number, "words", { ...words, seen });
}

// Takes back the last answer, saved or not, and gives its item's number if there was one.
export function undo() {
  const steps = (site.reply?.steps ?? []).map(({ item, previous }) => ({ number: item.number, previous }));
  for (const each of outbox.filter(({ route }) => route === "answer")) {
    const last = steps.findLastIndex((step) => step.number === each.number);
    if (!each.body.undo) steps.push(each);
    else if (last >= 0) steps.splice(last, 1);
  }
  const { number, previous } = steps.at(-1) ?? {};
  if (!known.has(number)) return undefined;
  change(number, "answer", { answer: previous, round: site.reply.round, undo: true });
  return number;
}

function change(...parts) {
  enqueue(...parts);
  send();
}

// One request at a time, so each reply holds exactly the changes that have left the outbox.
export async function send() {
  if (sending) return;
  sending = true;
  for (let failures = 0; !isAllSaved(); ) {
    const error = await exchange(outbox[0]);
    failures = error ? failures + 1 : 0;
    site.trouble = failures > 1 ? error.message : "";
    queueMicrotask(site.onchange); // apart, so that a fault in drawing cannot stop the saving
    if (error) await new Promise((resume) => setTimeout(resume, WAITS_MS[failures - 1] ?? WAITS_MS.at(-1)));
  }
  sending = false;
}

// Sends a change, or with none only asks. Returns the error if it must be tried again.
async function exchange(sent) {
  try {
    const reply = await (sent ? request(`items/${sent.number}/${sent.route}`, sent.body) : request("page"));
    if (reply.round !== site.reply?.round) known.clear();
    const given = [...reply.steps.map((step) => step.item), ...reply.items, ...reply.upcoming, ...reply.changed];
    for (const item of given) known.set(item.number, item);
    [site.reply, behind] = [reply, false];
  } catch (error) {
    if (!sent || !REFUSALS.includes(error.status)) return error;
    Object.assign(known.get(sent.number) ?? {}, error.reply.words);
    behind = true;
    queueMicrotask(() => site.onrefusal(sent, error, known.has(sent.number)));
  }
  if (sent) dequeue();
  return undefined;
}
