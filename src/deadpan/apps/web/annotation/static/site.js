// What the labelling page and the discussion page share.

import { byId, element } from "./dom.js";

export const ANSWER_NAMES = { sarcastic: "Sarcastic", not_sarcastic: "Not sarcastic" };

const PATIENCE_MS = 15_000;
const MEDIUM_NAMES = { image: "picture", video: "clip", audio: "sound" };
const root = new URL("..", import.meta.url); // with any prefix that a proxy adds

export const sentence = (words) => `${words.charAt(0).toUpperCase()}${words.slice(1)}.`;

// An error has a `status` only if the site itself gave it.
export async function request(path, body) {
  let response, reply;
  try {
    response = await fetch(`${location.pathname}/${path}`, {
      method: body ? "PUT" : "GET",
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    reply = await response.json();
  } catch {
    // It is reported below, as a proxy's own reply is.
  }
  if (reply && response.ok) return reply;
  if (!reply?.error) throw new Error("the site does not answer");
  throw Object.assign(new Error(reply.error), { status: response.status, reply });
}

export function showProblems(...messages) {
  const shown = messages.filter(Boolean);
  byId("problem").hidden = !shown.length;
  if (byId("messages").textContent === shown.join("")) return; // or it is read aloud again
  byId("messages").replaceChildren(...shown.map((message) => element("p", {}, message)));
}

export function badge(answer, text) {
  return element("span", { className: `badge ${answer}-tone` }, text);
}

export function pauseAll(except) {
  for (const player of document.querySelectorAll("video, audio")) {
    if (player !== except) player.pause();
  }
}
document.addEventListener("play", ({ target }) => target.paused || pauseAll(target), true);

// A browser may refuse to play before the first click or key; its controls still work.
export const play = (player) => player?.play().catch(() => {});

function medium({ kind, url }) {
  const src = new URL(url.slice(1), root);
  const shown = kind === "image"
    ? element("img", { src, alt: "The item's picture" })
    : element(kind, { src, controls: true, preload: "metadata", playsInline: true });
  const whole = kind === "image" ? element("a", { href: src, target: "_blank", title: "Open at full size" }, shown) : shown;
  const advice = `This item's ${MEDIUM_NAMES[kind]} could not be loaded. Reload the page; if it is still missing, flag the item.`;
  shown.onerror = () => whole.replaceWith(element("p", { className: `warning missing ${kind}` }, advice));
  return whole;
}

export class Card {
  constructor(item) {
    this.node = byId("item").content.firstElementChild.cloneNode(true);
    this.node.dataset.id = item.id;
    this.part(".media").append(...item.media.map(medium));
    this.part(".tags").textContent = item.tags.join(", ");
    this.part(".show-context").disabled = !item.context.length && !item.context_clip;
    this.part(".show-context").onclick = () => this.toggleContext();
    this.showWords(item);
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  get player() {
    return this.part(".media :is(video, audio)");
  }

  // Unchanged words are left alone, so that a selection in them lasts.
  showWords(item) {
    const words = ({ text, speaker, context }) => JSON.stringify([text, speaker, context]);
    const changed = !this.item || words(this.item) !== words(item);
    this.item = item;
    if (!changed) return;
    this.part(".speaker").textContent = item.speaker ?? "";
    this.part(".text").textContent = item.text ?? "";
    this.part(".turns").replaceChildren(...item.context.map((turn) =>
      element("p", { dir: "auto" }, turn.speaker ? element("b", {}, turn.speaker) : "", turn.text),
    ));
  }

  toggleContext() {
    const [panel, button] = [this.part(".context"), this.part(".show-context")];
    if (button.disabled) return;
    panel.hidden = !panel.hidden;
    button.setAttribute("aria-expanded", !panel.hidden);
    this.part(".clip").replaceChildren();
    if (panel.hidden) return;
    if (this.item.context_clip) play(this.part(".clip").appendChild(medium(this.item.context_clip)));
    panel.scrollIntoView({ block: "nearest" });
  }

  // Puts `remarks` where the answer buttons were.
  readOnly(...remarks) {
    this.node.classList.add("read-only");
    for (const button of this.node.querySelectorAll("[data-answer], .edit")) button.remove();
    this.part(".actions").prepend(...remarks);
    return this.node;
  }
}
