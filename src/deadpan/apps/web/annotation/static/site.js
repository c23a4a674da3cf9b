// What the labelling page and the discussion page share.

import { byId, element } from "./dom.js";

export const ANSWER_NAMES = { sarcastic: "Sarcastic", not_sarcastic: "Not sarcastic" };

const PATIENCE_MS = 15_000;
const WAITS_BEFORE_RETRY_MS = [300, 1000];
const MISSING = { image: "picture", video: "clip", audio: "sound" };
const root = new URL("..", import.meta.url); // with any prefix that a proxy adds

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

// Every request is safe to send twice, so one that gets no reply is sent again.
export async function request(method, path, body, waits = WAITS_BEFORE_RETRY_MS) {
  let response, reply;
  try {
    response = await fetch(`${location.pathname}/${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    reply = await response.json();
  } catch {
    if (!waits.length) throw new Error("the site does not answer, so that may not be saved; try again");
    await pause(waits[0]);
    return request(method, path, body, waits.slice(1));
  }
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error), { status: response.status, reply });
}

let lastAction = Promise.resolve();

// Actions run one after another, and the last one's failure is shown.
export function act(action) {
  lastAction = lastAction.then(action).then(() => report(""), (error) => report(error.message));
  return lastAction;
}

function report(message) {
  byId("problem").textContent = message && `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
  byId("problem").hidden = !message;
}

export function badge(answer, text) {
  return element("span", { className: `badge ${answer}-tone` }, text);
}

export function pauseAll(except) {
  for (const player of document.querySelectorAll("video, audio")) {
    if (player !== except) player.pause();
  }
}
document.addEventListener("play", (event) => pauseAll(event.target), true);

// A browser may refuse to play before the first click or key; its controls still work.
export const play = (player) => player?.play().catch(() => {});

function medium({ kind, url }) {
  const src = new URL(url.slice(1), root);
  const shown = kind === "image"
    ? element("img", { src, alt: "The item's picture" })
    : element(kind, { src, controls: true, preload: "metadata", playsInline: true });
  const whole = kind === "image" ? element("a", { href: src, target: "_blank", title: "Open at full size" }, shown) : shown;
  const sentence = `This item's ${MISSING[kind]} could not be loaded. Reload the page; if it is still missing, flag the item.`;
  shown.onerror = () => whole.replaceWith(element("p", { className: "warning" }, sentence));
  return whole;
}

export class Card {
  constructor(item) {
    this.item = item;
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

  showWords({ text, speaker, context = this.item.context }) {
    Object.assign(this.item, { text, speaker, context });
    this.part(".speaker").textContent = speaker ?? "";
    this.part(".text").textContent = text ?? "";
    this.part(".turns").replaceChildren(...context.map((turn) =>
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
    for (const button of this.node.querySelectorAll("[data-answer], .edit, .saving")) button.remove();
    this.part(".actions").prepend(...remarks);
    return this.node;
  }
}
