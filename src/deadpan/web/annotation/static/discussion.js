// The moderator's page: each disagreement, with who said what.

import { ANSWER_NAMES, Card, act, badge, byId, element, request } from "./site.js";

function disagreement(item) {
  const votes = Object.entries(item.labels).map(([name, answer]) =>
    badge(answer, `${name}: ${ANSWER_NAMES[answer].toLowerCase()}`),
  );
  const settled = item.state === "settled";
  const outcome = settled ? `settled as ${ANSWER_NAMES[item.outcome].toLowerCase()}` : item.state;
  return new Card(item).readOnly(...votes, element("span", { className: "muted" }, outcome));
}

async function showMore() {
  const list = byId("items");
  const { items, total } = await request("GET", `disagreements?offset=${list.children.length}`);
  list.append(...items.map(disagreement));
  byId("more").hidden = list.children.length >= total;
  byId("summary").textContent = total
    ? `Items on which the latest labels differ: ${total.toLocaleString()}. ` +
      "Share this page only in a discussion, since it shows everyone's answers."
    : "There are none so far.";
}

byId("more").onclick = () => act(showMore);
act(showMore);
