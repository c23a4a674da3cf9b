// The picture and the clip that go with the text: chosen, dropped, pasted or recorded.

import { byId, element } from "./dom.js";

const LONGEST_RECORDING_MS = 120_000;
const PREVIEWS = { image: "img", audio: "audio", video: "video" };
const KINDS_BY_NAME = {
  image: /\.(jpe?g|png|webp|gif|avif|hei[cf]|bmp|tiff?)$/i,
  audio: /\.(wav|mp3|m4a|aac|ogg|opus|flac|wma|aiff?|amr)$/i,
  video: /\.(mp4|m4v|mov|mkv|webm|avi|wmv|mpe?g|ts|3gp)$/i,
};

// At most one picture and one clip, each as { kind, file, address, node }.
export const attached = new Map();
let recording = null;

function kindOf(file) {
  const kinds = Object.keys(PREVIEWS);
  return kinds.find((kind) => file.type.startsWith(`${kind}/`))
    ?? kinds.find((kind) => KINDS_BY_NAME[kind].test(file.name));
}

const announceChange = () => byId("judge").dispatchEvent(new Event("input"));

function detach(slot) {
  const old = attached.get(slot);
  if (!old) return;
  URL.revokeObjectURL(old.address);
  old.node.remove();
  attached.delete(slot);
  announceChange();
}

function attach(file) {
  const kind = kindOf(file);
  byId("judge-error").textContent = kind ? "" : `${file.name} is not a picture, a sound or a video.`;
  if (!kind) return;
  const slot = kind === "image" ? "picture" : "clip";
  detach(slot);
  const address = URL.createObjectURL(file);
  const remove = element("button", { type: "button", ariaLabel: `Remove ${file.name}` }, "Remove");
  remove.addEventListener("click", () => {
    detach(slot);
    byId("choose").focus();
  });
  const preview = element(PREVIEWS[kind], { src: address, alt: "", controls: true });
  // The server reads more formats than a browser shows, such as HEIC.
  preview.onerror = () => preview.replaceWith(element("small", {}, "No preview"));
  const node = element("li", {}, preview, element("span", {}, file.name), remove);
  byId("attachments").append(node);
  attached.set(slot, { kind, file, address, node });
  announceChange();
}

function showRecording(on) {
  byId("record").ariaPressed = String(on);
  byId("record").textContent = on ? "Stop" : "Record";
}

async function startRecording() {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(stream);
  const pieces = [];
  const timer = setTimeout(finishRecording, LONGEST_RECORDING_MS);
  recorder.addEventListener("dataavailable", (event) => pieces.push(event.data));
  const stopped = new Promise((resolve) => recorder.addEventListener("stop", resolve)).then(() => {
    clearTimeout(timer);
    stream.getTracks().forEach((track) => track.stop());
    recording = null;
    showRecording(false);
    attach(new File(pieces, "Your recording", { type: pieces[0]?.type || "audio/webm" }));
  });
  recorder.start();
  showRecording(true);
  return { recorder, stopped };
}

export async function finishRecording() {
  const started = await recording;
  if (started?.recorder.state === "recording") started.recorder.stop();
  await started?.stopped;
}

byId("record").addEventListener("click", () => {
  if (recording) return finishRecording();
  recording = startRecording().catch((error) => {
    recording = null;
    byId("judge-error").textContent = `The microphone cannot be used: ${error.message}.`;
  });
});

byId("choose").addEventListener("click", () => byId("media").click());
byId("media").addEventListener("change", ({ target }) => {
  [...target.files].forEach(attach);
  target.value = "";
});

document.addEventListener("paste", (event) => {
  // Office programs copy a picture of the text along with it.
  if (!event.clipboardData.types.includes("text/plain")) [...event.clipboardData.files].forEach(attach);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    document.body.classList.toggle("dragging", type === "dragover");
    event.preventDefault();
    if (type !== "drop") return;
    if (!byId("score").contains(event.target)) return [...event.dataTransfer.files].forEach(attach);
    byId("table").files = event.dataTransfer.files;
    byId("table").dispatchEvent(new Event("change", { bubbles: true }));
  });
}
