// Choosing a sound file, for a movie or for a whole album.

import { hasStatus, messageOf } from "../common/http.js";
import { element } from "../common/dom.js";
import { acting, notify } from "../shell/notices.js";
import { say } from "../common/words.js";

/**
 * @param {HTMLButtonElement} button
 * @param {(file: File) => Promise<unknown>} send
 */
export function picksMusic(button, send) {
  const input = element("input", { type: "file", accept: "audio/*,.m4a,.flac,.ogg,.opus", hidden: true });
  button.after(input);
  button.onclick = () => input.click();
  input.onchange = acting(async () => {
    const [file] = input.files ?? [];
    if (!file) return;
    button.disabled = true;
    notify(say("sending-file", { file: file.name }));
    try {
      await send(file);
      notify(say("music-added"));
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      notify(say("file-not-added", { file: file.name, why: messageOf(error) }), { failure: true });
    } finally {
      button.disabled = false;
      input.value = "";
    }
  });
}
