// Takes files through upload and analysis, and then has their albums' people regrouped.

import { announceArrival } from "./arrivals.js";
import { formatCause } from "../common/format.js";
import { hasStatus, messageOf } from "../common/http.js";
import { report } from "../shell/notices.js";
import { sendFile } from "./send-file.js";
import { sleep } from "../common/sleep.js";
import { say } from "../common/words.js";

/** A browser opens six connections to a server, and the page needs some to stay usable. */
const SENT_AT_ONCE = 3;
/** More files than this are an import, which waits behind single uploads. */
const BULK_FROM = 20;
const RETRY_PAUSES_MS = [1000, 2000, 4000, 8000];
const POLL_PAUSE_MS = 1000;
const POLLED_AT_ONCE = 100;

/**
 * @typedef {object} Upload
 * @property {Visit["api"]} api
 * @property {File} file
 * @property {boolean} bulk
 * @property {"waiting" | "sending" | "analysing" | "done" | "rejected" | "failed"} state
 * @property {number} sent from 0 to 1
 * @property {string} [id]
 * @property {string} [mediumId]
 * @property {"added" | "paired" | "duplicate" | "hidden"} [outcome] once it is done
 * @property {string} [problem]
 */

export class UploadQueue {
  /** @type {Upload[]} */
  uploads = [];
  regrouping = false;
  /** @type {(changed?: Upload) => void} */
  onChange = () => {};
  #stop = new AbortController();
  #following = false;

  /** @param {Upload["state"][]} states */
  in(...states) {
    return this.uploads.filter((upload) => states.includes(upload.state));
  }

  get busy() {
    return this.#following || this.in("waiting", "sending").length > 0;
  }

  /**
   * @param {Visit["api"]} api
   * @param {File[]} files
   */
  add(api, files) {
    for (const file of files) {
      /** @type {Upload} */
      const upload = { api, file, bulk: files.length > BULK_FROM, state: "waiting", sent: 0 };
      this.uploads.push(upload);
      this.onChange(upload);
    }
    this.#sendNext();
  }

  /** @param {Upload} upload */
  async retry(upload) {
    if (upload.mediumId) {
      await upload.api.retry(upload.mediumId);
      this.#change(upload, { state: "analysing", problem: undefined });
      this.#follow();
    } else {
      this.#change(upload, { state: "waiting", sent: 0, problem: undefined });
      this.#sendNext();
    }
  }

  /** What has reached the server is analysed all the same. */
  stopSending() {
    for (const upload of this.in("waiting")) this.#change(upload, { state: "failed", problem: say("stopped") });
    this.#stop.abort();
    this.#stop = new AbortController();
  }

  clear() {
    this.uploads = [];
    this.onChange();
  }

  /**
   * @param {Upload} upload
   * @param {Partial<Upload>} changes
   */
  #change(upload, changes) {
    this.onChange(Object.assign(upload, changes));
  }

  #sendNext() {
    for (const upload of this.in("waiting").slice(0, SENT_AT_ONCE - this.in("sending").length)) {
      this.#change(upload, { state: "sending" });
      this.#send(upload).then(() => this.#sendNext());
    }
  }

  /** @param {Upload} upload */
  async #send(upload) {
    const { signal } = this.#stop;
    const onProgress = (/** @type {number} */ sent) => this.#change(upload, { sent });
    for (const wait of [...RETRY_PAUSES_MS, null]) {
      try {
        const sent = await sendFile(upload.api, upload.file, { bulk: upload.bulk, onProgress, signal });
        this.#change(upload, { state: "analysing", sent: 1, id: sent.id, mediumId: sent.medium_id });
        this.#follow();
        return;
      } catch (error) {
        // Sending the same bytes twice makes one medium, so trying again is safe.
        if (signal.aborted || wait === null || !hasStatus(error, 0, 429, 503)) {
          this.#change(upload, { state: "failed", problem: signal.aborted ? say("stopped") : messageOf(error) });
          return;
        }
        await sleep(wait);
      }
    }
  }

  async #follow() {
    if (this.#following) return;
    this.#following = true;
    /** @type {Map<string, Visit["api"]>} */
    const albums = new Map();
    const unfinished = () => this.in("waiting", "sending", "analysing").length > 0;
    while (unfinished()) {
      await sleep(POLL_PAUSE_MS);
      for (const api of new Set(this.in("analysing").map((upload) => upload.api))) {
        albums.set(api.albumId, api);
        await this.#poll(api);
      }
      if (!unfinished()) await this.#regroup([...albums.values()]);
    }
    this.#following = false;
    this.onChange();
  }

  /** @param {Visit["api"]} api */
  async #poll(api) {
    const uploads = this.in("analysing").filter((upload) => upload.api === api).slice(0, POLLED_AT_ONCE);
    try {
      const { items } = await api.media(uploads.flatMap((upload) => upload.mediumId ?? []));
      for (const upload of uploads) {
        await this.#settle(upload, items.find((medium) => medium.id === upload.mediumId));
      }
    } catch (error) {
      // An outage passes, and the analysis continues without the page.
      if (!hasStatus(error, 401, 403, 404)) return;
      for (const upload of uploads) this.#change(upload, { state: "failed", problem: messageOf(error) });
    }
    if (uploads.some((upload) => upload.state !== "analysing")) announceArrival(api.albumId);
  }

  /**
   * @param {Upload} upload
   * @param {Medium | undefined} listed
   */
  async #settle(upload, listed) {
    try {
      // A duplicate, or a Live Photo's video, answers under the id of the medium that it joined.
      const medium = listed ?? (await upload.api.medium(upload.mediumId ?? ""));
      const { id, status, error } = medium;
      const state = status === "pending" ? "analysing" : status === "analyzed" ? "done" : status;
      this.#change(upload, { state, mediumId: id, problem: error ? formatCause(error) : undefined, outcome: outcomeOf(upload, medium) });
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      this.#change(upload, { state: "failed", mediumId: undefined, problem: say("deleted-meanwhile") });
    }
  }

  /** @param {Visit["api"][]} albums */
  async #regroup(albums) {
    this.regrouping = true;
    this.onChange();
    for (const api of albums) {
      await api.regroup().catch(report);
      announceArrival(api.albumId);
    }
    this.regrouping = false;
    this.onChange();
  }
}

/**
 * A medium lists its uploads in the order of arrival, with the video of a Live Photo last.
 * @param {Upload} upload
 * @param {Medium} medium
 */
function outcomeOf({ id, file }, { uploads, hidden, live }) {
  if (hidden) return "hidden";
  if (uploads[0]?.id === id) return "added";
  return live && (file.type.startsWith("video/") || /\.(mov|mp4|mp)$/i.test(file.name)) ? "paired" : "duplicate";
}
