// An item that can be answered and corrected.

import { Card, act, request } from "./site.js";

const CONFLICT = 409;

export class QuestionCard extends Card {
  constructor(item, { touched, answered, corrected }) {
    super(item);
    this.answerButtons = this.node.querySelectorAll("[data-answer]");
    this.ready = false;
    this.showAnswer(item.answer);
    this.node.onpointerdown = () => touched(this);
    for (const button of this.answerButtons) button.onclick = () => answered(this, button.dataset.answer);
    this.form = this.part("form");
    this.part(".edit").onclick = () => this.setEditing(true);
    this.form.onreset = () => this.setEditing(false);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      const words = Object.fromEntries(new FormData(this.form));
      act(async () => corrected(await this.saveCorrection(words)));
    };
    this.form.onkeydown = (event) => {
      if (event.key === "Escape") this.form.reset();
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.name) {
        event.preventDefault();
        this.form.requestSubmit();
      }
    };
  }

  get ready() {
    return this.node.ariaBusy !== "true";
  }

  set ready(ready) {
    this.node.ariaBusy = String(!ready);
    for (const button of this.answerButtons) button.ariaDisabled = String(!ready);
  }

  get editing() {
    return !this.form.hidden;
  }

  showStatus(status) {
    this.part(".saving").textContent = status;
  }

  showAnswer(given) {
    this.item.answer = given;
    this.showStatus("");
    for (const button of this.answerButtons) button.ariaPressed = String(button.dataset.answer === given);
  }

  setEditing(editing) {
    if (editing !== this.editing) {
      this.form.hidden = !editing;
      this.part(".words").hidden = this.part(".actions").hidden = editing;
      this.part("form .warning").hidden = true;
      this.form.elements.text.value = this.item.text ?? "";
      this.form.elements.speaker.value = this.item.speaker ?? "";
    }
    (editing ? this.form.elements.text : this.node).focus();
  }

  // Returns the later items whose context has changed.
  async saveCorrection(words) {
    const seen = { text: this.item.text, speaker: this.item.speaker };
    try {
      const saved = await request("PUT", `items/${this.item.number}/words`, { ...words, seen });
      this.showWords(saved);
      this.setEditing(false);
      return saved.later;
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      const { text, speaker } = error.reply.words;
      this.showWords({ text, speaker });
      const theirs = [speaker, text].filter(Boolean).join(": ");
      const textContent = `Someone else has just corrected this to “${theirs}”, so yours is not saved. Save again to replace theirs, or cancel.`;
      Object.assign(this.part("form .warning"), { textContent, hidden: false });
      return [];
    }
  }
}

addEventListener("beforeunload", (event) => {
  if (document.querySelector(".correction:not([hidden])")) event.preventDefault();
});
