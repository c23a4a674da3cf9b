// The moderator's page: each disagreement, with who said what.

import { byId, element } from "./dom.js";
import { ANSWER_NAMES, Card, badge, request, sentence, showProblems } from "./site.js";

let lastShown = 0;

function disagreement(item) {
  const votes = Object.entries(item.labels).map(([name, answer]) =>
    badge(answer, `${name}: ${ANSWER_NAMES[answer].toLowerCase()}`),
  );
  const settled = item.state === "settled";
  const outcome = settled ? `settled as ${ANSWER_NAMES[item.outcome].toLowerCase()}` : item.state;
  const card = new Card(item);
  card.part(".status").textContent = `Item ${item.id}`;
  return card.readOnly(...votes, element("span", { className: "muted" }, outcome));
}

async function showMore() {
  const { items, total, more, round } = await request(`disagreements?after=${lastShown}`);
  lastShown = items.at(-1)?.number ?? lastShown;
  byId("items").append(...items.map(disagreement));
  byId("round").textContent = ` · round ${round}`;
  byId("more").hidden = !more;
  byId("summary").textContent = total
    ? `Items on which the latest labels differ: ${total.toLocaleString()}. ` +
      "Share this page only in a discussion, since it shows everyone's answers."
    : "There are none so far.";
}

async function tryToShowMore() {
  byId("more").disabled = true;
  await showMore().then(() => showProblems(), (error) => showProblems(sentence(`${error.message}; try again`)));
  byId("more").disabled = false;
}

byId("more").onclick = tryToShowMore;
tryToShowMore();
