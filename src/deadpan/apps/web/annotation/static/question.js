// An item that can be answered and corrected.

import { Card } from "./site.js";

export class QuestionCard extends Card {
  constructor(item, { touched, answered, corrected, loaded }) {
    super(item);
    this.number = item.number;
    this.answerButtons = this.node.querySelectorAll("[data-answer]");
    for (const button of this.answerButtons) button.onclick = () => answered(this, button.dataset.answer);
    for (const type of ["pointerdown", "focusin"]) this.node.addEventListener(type, () => touched(this));
    // A player's own buttons send no pointer events. It is paused again if the event is out of date.
    this.node.addEventListener("play", ({ target }) => target.paused || touched(this), true);
    for (const type of ["load", "error"]) this.node.addEventListener(type, () => setTimeout(loaded), true);

    this.form = this.part("form");
    this.part(".edit").onclick = () => this.edit();
    this.form.onreset = () => this.closeForm();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.closeForm();
      corrected(this, this.typed, this.seen);
    };
    this.form.onkeydown = (event) => {
      if (event.key === "Escape") this.form.reset();
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.name) {
        event.preventDefault();
        this.form.requestSubmit();
      }
    };
  }

  get editing() {
    return !this.form.hidden;
  }

  get typed() {
    return Object.fromEntries(new FormData(this.form));
  }

  get loading() {
    return this.part(".media img")?.complete === false;
  }

  // Why `given` would not be an answer to the whole item, if it would not.
  objectionTo(given) {
    if (this.editing) return "save or cancel the correction first";
    if (given === "flagged") return undefined;
    if (this.loading) return "the picture is still loading";
    return this.part(".media .missing") ? "a part of this item is missing, so it can only be flagged" : undefined;
  }

  show(item, { current, status }) {
    this.showWords(item);
    this.node.classList.toggle("current", current);
    this.part(".status").textContent = status;
    for (const button of this.answerButtons) button.ariaPressed = String(button.dataset.answer === item.answer);
  }

  edit() {
    if (!this.editing) this.openForm(this.item);
    this.form.elements.text.focus();
  }

  openForm({ text, speaker }, warning = "") {
    this.seen = { text: this.item.text, speaker: this.item.speaker };
    this.form.elements.text.value = text ?? "";
    this.form.elements.speaker.value = speaker ?? "";
    Object.assign(this.part("form .warning"), { textContent: warning, hidden: !warning });
    this.showForm(true);
  }

  closeForm() {
    this.showForm(false);
    this.node.focus({ preventScroll: true });
  }

  showForm(shown) {
    this.form.hidden = !shown;
    this.part(".words").hidden = this.part(".actions").hidden = shown;
  }
}
