// What the labelling page and the discussion page share. Users' text is only ever set as text.

export const ANSWER_NAMES = { sarcastic: "Sarcastic", not_sarcastic: "Not sarcastic" };
export const byId = (id) => document.getElementById(id);

const link = location.pathname.replace(/\/$/, "");

export async function request(method, path, body) {
  let response;
  try {
    response = await fetch(`${link}/${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
  } catch {
    throw new Error("the site cannot be reached, so that was not saved; try again");
  }
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const message = reply.error ?? `the site answered ${response.status}; try again`;
  throw Object.assign(new Error(message), { status: response.status });
}

let lastAction = Promise.resolve();

// Actions run one after another, so quick keys land on the items that they were meant for.
export function act(action) {
  lastAction = lastAction.then(action).then(() => report(""), (error) => report(error.message));
}

function report(message) {
  byId("problem").textContent = message.charAt(0).toUpperCase() + message.slice(1);
  byId("problem").hidden = !message;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function badge(answer, text) {
  const made = element("span", { className: "badge" }, text);
  if (answer) made.dataset.answer = answer;
  return made;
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
  if (kind !== "image") {
    return element(kind, { src: url, controls: true, preload: "metadata", playsInline: true });
  }
  const picture = element("img", { src: url, alt: "The item's picture" });
  return element("a", { href: url, target: "_blank", title: "Open at full size" }, picture);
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

  showWords({ text, speaker }) {
    Object.assign(this.item, { text, speaker });
    this.part(".speaker").textContent = speaker ?? "";
    this.part(".text").textContent = text ?? "";
  }

  toggleContext() {
    const [panel, button] = [this.part(".context"), this.part(".show-context")];
    if (button.disabled) return;
    panel.hidden = !panel.hidden;
    button.setAttribute("aria-expanded", !panel.hidden);
    panel.replaceChildren();
    if (panel.hidden) return;
    if (this.item.context_clip) play(panel.appendChild(medium(this.item.context_clip)));
    for (const { speaker, text } of this.item.context) {
      panel.append(element("p", { dir: "auto" }, speaker ? element("b", {}, speaker) : "", text));
    }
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
