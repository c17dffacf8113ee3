// The API's routes within one album.

import { request } from "./http.js";

export class AlbumApi {
  /**
   * @param {string} albumId
   * @param {string} [action]
   */
  constructor(albumId, action) {
    this.albumId = albumId;
    this.action = action;
    this.path = `/v1/albums/${albumId}`;
  }

  /** The same routes, for calls that `undo` takes back together. */
  asAction() {
    // Only a secure page has `randomUUID`, and a home network's is none.
    const digits = [...crypto.getRandomValues(new Uint8Array(32))].map((byte) => (byte % 16).toString(16));
    return new AlbumApi(this.albumId, digits.join(""));
  }

  /** @type {() => Promise<void>} */
  undo = () => this.#request("POST", `${this.path}/undo`, { body: { action: this.action } });

  /** @type {(changes: Api.ChangeAlbum) => Promise<Api.Album>} */
  changeAlbum = (body) => this.#request("PATCH", this.path, { body });

  /** @type {(query: Query) => Promise<Page<Medium>>} */
  search = (query) => this.#request("GET", `${this.path}/search`, { query });

  /** @type {(query?: Query) => Promise<Api.Facets>} */
  facets = (query) => this.#request("GET", `${this.path}/facets`, { query });

  /** @type {() => Promise<Api.WorkUnderWay>} */
  work = () => this.#request("GET", `${this.path}/work`);

  /** @type {() => Promise<void>} */
  deleteAlbum = () => this.#request("DELETE", this.path);

  /** @type {() => Promise<Api.AlbumKey[]>} */
  keys = () => this.#request("GET", `${this.path}/keys`);

  /** @type {(key: Api.CreateKey) => Promise<Api.CreatedKey>} */
  createKey = (body) => this.#request("POST", `${this.path}/keys`, { body });

  /** @type {(id: string) => Promise<void>} */
  revokeKey = (id) => this.#request("DELETE", `${this.path}/keys/${id}`);

  /** @type {(query: Query) => Promise<Page<Medium>>} */
  listMedia = (query) => this.#request("GET", `${this.path}/media`, { query });

  /** @type {(media: string[], marks: Omit<Api.MarkMedia, "media">) => Promise<void>} */
  markMany = (media, marks) => this.#request("POST", `${this.path}/marks`, { body: { media, ...marks } });

  /** @type {(media: string[]) => Promise<void>} */
  deleteMany = (media) => this.#request("POST", `${this.path}/deletions`, { body: { media } });

  /** @type {(id: string) => Promise<Api.Appearances>} */
  appearances = (id) => this.#request("GET", `${this.path}/media/${id}/appearances`);

  /** @type {(id: string, query?: Query) => Promise<Medium>} */
  medium = (id, query) => this.#request("GET", `${this.path}/media/${id}`, { query });

  /** @type {(ids: string[]) => Promise<Page<Medium>>} */
  media = (ids) => this.#request("GET", `${this.path}/media`, { query: { ids: ids.join(",") } });

  /** @type {(id: string, marks: Api.MarkMedium) => Promise<Medium>} */
  mark = (id, body) => this.#request("PATCH", `${this.path}/media/${id}`, { body });

  /** @type {(media: string[], correction: Correction) => Promise<Page<Medium>>} */
  correct = (media, correction) => this.#request("POST", `${this.path}/corrections`, { body: { media, ...correction } });

  /** @type {(name: string) => Promise<Api.Namesake[]>} */
  towns = (name) => this.#request("GET", `${this.path}/towns`, { query: { name } });

  /** @type {(id: string) => Promise<Medium>} */
  retry = (id) => this.#request("POST", `${this.path}/media/${id}/retry`);

  /** @type {(id: string) => Promise<Page<Medium>>} */
  part = (id) => this.#request("POST", `${this.path}/media/${id}/part`);

  /** @type {(id: string) => Promise<void>} */
  deleteMedium = (id) => this.#request("DELETE", `${this.path}/media/${id}`);

  /** @type {(limit: number) => Promise<Api.Questions>} */
  review = (limit) => this.#request("GET", `${this.path}/review`, { query: { limit: String(limit) } });

  /** @type {(answers: Api.GivenAnswer[]) => Promise<void>} */
  answer = (answers) => this.#request("POST", `${this.path}/answers`, { body: { answers } });

  /** @type {(id: string, box: Api.Rect, person?: string) => Promise<Api.Person>} */
  drawFace = (id, box, person) => this.#request("POST", `${this.path}/media/${id}/drawn-faces`, { body: { box, person } });

  /** @type {(id: string, index: number) => Promise<void>} */
  eraseDrawnFace = (id, index) => this.#request("DELETE", `${this.path}/media/${id}/drawn-faces/${index}`);

  /** @type {(query: Query) => Promise<Page<Api.Person>>} */
  people = (query) => this.#request("GET", `${this.path}/people`, { query });

  /** @type {(id: string) => Promise<Api.Person>} */
  person = (id) => this.#request("GET", `${this.path}/people/${id}`);

  /** @type {(id: string, changes: Api.ChangePerson) => Promise<Api.Person>} */
  changePerson = (id, body) => this.#request("PATCH", `${this.path}/people/${id}`, { body });

  /** @type {(id: string, birth_date: string) => Promise<Api.BeforeBirth>} */
  beforeBirth = (id, birth_date) => this.#request("GET", `${this.path}/people/${id}/before-birth`, { query: { birth_date } });

  /** @type {(id: string) => Promise<void>} */
  deletePerson = (id) => this.#request("DELETE", `${this.path}/people/${id}`);

  /** @type {(id: string, from: string, hidden?: boolean) => Promise<Api.Person>} */
  merge = (id, from, hidden) => this.#request("POST", `${this.path}/people/${id}/merge`, { body: { from, hidden } });

  /** @type {(faces: Api.FaceRef[]) => Promise<Api.Person>} */
  createPerson = (faces) => this.#request("POST", `${this.path}/people`, { body: { faces } });

  /** @type {() => Promise<Api.Regrouping>} */
  regroup = () => this.#request("POST", `${this.path}/regroup`, { query: { wait: "30" } });

  /** @type {(query: Query) => Promise<Page<Api.Keepsake>>} */
  keepsakes = (query) => this.#request("GET", `${this.path}/keepsakes`, { query });

  /** @type {(id: string, options?: {query: Query, signal: AbortSignal}) => Promise<Api.Keepsake>} */
  keepsake = (id, options) => this.#request("GET", this.#keepsakePath(id), options);

  /** @type {(wanted: Api.MakeKeepsake) => Promise<Api.Keepsake>} */
  makeKeepsake = (body) => this.#request("POST", `${this.path}/keepsakes`, { body });

  /** @type {(file: File | null) => Promise<Api.Album>} */
  setAlbumMusic = (file) => this.#request(file ? "PUT" : "DELETE", `${this.path}/music`, file ? { file } : {});

  /** @type {(id: string, changes: Api.ChangeKeepsake) => Promise<Api.Keepsake>} */
  changeKeepsake = (id, body) => this.#request("PATCH", this.#keepsakePath(id), { body });

  /** @type {(id: string) => Promise<void>} */
  deleteKeepsake = (id) => this.#request("DELETE", this.#keepsakePath(id));

  /** @type {(id: string, file: File) => Promise<Api.Keepsake>} */
  setMusic = (id, file) => this.#request("PUT", `${this.#keepsakePath(id)}/music`, { file });

  /** @type {(id: string) => Promise<Api.Keepsake>} */
  removeMusic = (id) => this.#request("DELETE", `${this.#keepsakePath(id)}/music`);

  /** @type {(id: string, medium: string, swap: Api.Swap) => Promise<Api.Keepsake>} */
  swapItem = (id, medium, body) => this.#request("PUT", `${this.#keepsakePath(id)}/items/${medium}`, { body });

  /** @type {(id: string, item: Api.AddItem) => Promise<Api.Keepsake>} */
  addItem = (id, body) => this.#request("POST", `${this.#keepsakePath(id)}/items`, { body });

  /** @type {(id: string, medium: string) => Promise<Api.Keepsake>} */
  dropItem = (id, medium) => this.#request("DELETE", `${this.#keepsakePath(id)}/items/${medium}`);

  /**
   * The revision is for the browser, which keeps what it has played by its address.
   * @type {(id: string, revision: number) => string}
   */
  keepsakeUrl = (id, revision) => `${this.#keepsakePath(id)}/file?revision=${revision}`;

  /** @type {(id: string, which: "thumbnail" | "preview" | "original" | "motion" | "playback") => string} */
  fileUrl = (id, which) => `${this.path}/media/${id}/${which}`;

  /** @param {Api.FaceRef} place */
  faceUrl = (place) => `${this.path}/media/${place.medium_id}/faces/${place.face}/thumbnail`;

  /** @type {typeof request} */
  #request = (method, path, options) => request(method, path, { ...options, action: this.action });

  /** @param {string} id */
  #keepsakePath(id) {
    return `${this.path}/keepsakes/${id}`;
  }
}
