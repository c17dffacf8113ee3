// The API's routes within one album.

import { request } from "./http.js";

export class AlbumApi {
  /** @param {string} albumId */
  constructor(albumId) {
    this.albumId = albumId;
    this.path = `/v1/albums/${albumId}`;
  }

  /** @type {(changes: Partial<Omit<Album, "id">>) => Promise<Album>} */
  changeAlbum = (body) => request("PATCH", this.path, { body });

  /** @type {(query: Query) => Promise<Page<Medium>>} */
  search = (query) => request("GET", `${this.path}/search`, { query });

  /** @type {(query?: Query) => Promise<Facets>} */
  facets = (query) => request("GET", `${this.path}/facets`, { query });

  /** @type {() => Promise<Work>} */
  work = () => request("GET", `${this.path}/work`);

  /** @type {() => Promise<void>} */
  deleteAlbum = () => request("DELETE", this.path);

  /** @type {() => Promise<AlbumKey[]>} */
  keys = () => request("GET", `${this.path}/keys`);

  /** @type {(key: {name: string, access: string, originals: boolean}) => Promise<AlbumKey & {secret: string}>} */
  createKey = (body) => request("POST", `${this.path}/keys`, { body });

  /** @type {(id: string) => Promise<void>} */
  revokeKey = (id) => request("DELETE", `${this.path}/keys/${id}`);

  /** @type {(query: Query) => Promise<Page<Medium>>} */
  listMedia = (query) => request("GET", `${this.path}/media`, { query });

  /** @type {(media: string[], marks: {favorite?: boolean, hidden?: boolean}) => Promise<void>} */
  markMany = (media, marks) => request("POST", `${this.path}/marks`, { body: { media, ...marks } });

  /** @type {(media: string[]) => Promise<void>} */
  deleteMany = (media) => request("POST", `${this.path}/deletions`, { body: { media } });

  /** @type {(id: string) => Promise<Appearances>} */
  appearances = (id) => request("GET", `${this.path}/media/${id}/appearances`);

  /** @type {(id: string, query?: Query) => Promise<Medium>} */
  medium = (id, query) => request("GET", `${this.path}/media/${id}`, { query });

  /** @type {(ids: string[]) => Promise<Page<Medium>>} */
  media = (ids) => request("GET", `${this.path}/media`, { query: { ids: ids.join(",") } });

  /** @type {(id: string, marks: {favorite?: boolean, hidden?: boolean, pinned?: boolean}) => Promise<Medium>} */
  mark = (id, body) => request("PATCH", `${this.path}/media/${id}`, { body });

  /** @type {(media: string[], correction: Correction) => Promise<Page<Medium>>} */
  correct = (media, correction) => request("POST", `${this.path}/corrections`, { body: { media, ...correction } });

  /** @type {(id: string) => Promise<Medium>} */
  retry = (id) => request("POST", `${this.path}/media/${id}/retry`);

  /** @type {(id: string) => Promise<Page<Medium>>} */
  part = (id) => request("POST", `${this.path}/media/${id}/part`);

  /** @type {(id: string) => Promise<void>} */
  deleteMedium = (id) => request("DELETE", `${this.path}/media/${id}`);

  /** @type {(limit: number) => Promise<{items: Question[]}>} */
  review = (limit) => request("GET", `${this.path}/review`, { query: { limit: String(limit) } });

  /** @type {(answers: Answer[]) => Promise<void>} */
  answer = (answers) => request("POST", `${this.path}/answers`, { body: { answers } });

  /** @type {(id: string, box: number[], person?: string) => Promise<Person>} */
  drawFace = (id, box, person) => request("POST", `${this.path}/media/${id}/drawn-faces`, { body: { box, person } });

  /** @type {(id: string, index: number) => Promise<void>} */
  eraseDrawnFace = (id, index) => request("DELETE", `${this.path}/media/${id}/drawn-faces/${index}`);

  /** @type {(query: Query) => Promise<Page<Person>>} */
  people = (query) => request("GET", `${this.path}/people`, { query });

  /** @type {(id: string) => Promise<Person>} */
  person = (id) => request("GET", `${this.path}/people/${id}`);

  /** @type {(id: string, changes: Partial<Pick<Person, "name" | "birth_date" | "hidden">>) => Promise<Person>} */
  changePerson = (id, body) => request("PATCH", `${this.path}/people/${id}`, { body });

  /** @type {(id: string) => Promise<void>} */
  deletePerson = (id) => request("DELETE", `${this.path}/people/${id}`);

  /** @type {(id: string, from: string, hidden?: boolean) => Promise<Person>} */
  merge = (id, from, hidden) => request("POST", `${this.path}/people/${id}/merge`, { body: { from, hidden } });

  /** @type {(id: string, faces: FacePlace[]) => Promise<Person>} */
  split = (id, faces) => request("POST", `${this.path}/people/${id}/split`, { body: { faces } });

  /** @type {(faces: FacePlace[]) => Promise<Person>} */
  createPerson = (faces) => request("POST", `${this.path}/people`, { body: { faces } });

  /** @type {() => Promise<{settled: boolean}>} */
  regroup = () => request("POST", `${this.path}/regroup`, { query: { wait: "30" } });

  /** @type {(query: Query) => Promise<Page<Keepsake>>} */
  keepsakes = (query) => request("GET", `${this.path}/keepsakes`, { query });

  /** @type {(id: string, options?: {query: Query, signal: AbortSignal}) => Promise<Keepsake>} */
  keepsake = (id, options) => request("GET", this.#keepsakePath(id), options);

  /** @type {(kind: string, period: string) => Promise<Keepsake>} */
  makeKeepsake = (kind, period) => request("POST", `${this.path}/keepsakes`, { body: { kind, period } });

  /** @type {(id: string, changes: {title?: string, shape?: string}) => Promise<Keepsake>} */
  changeKeepsake = (id, body) => request("PATCH", this.#keepsakePath(id), { body });

  /** @type {(id: string) => Promise<void>} */
  deleteKeepsake = (id) => request("DELETE", this.#keepsakePath(id));

  /** @type {(id: string, file: File) => Promise<Keepsake>} */
  setMusic = (id, file) => request("PUT", `${this.#keepsakePath(id)}/music`, { file });

  /** @type {(id: string) => Promise<Keepsake>} */
  removeMusic = (id) => request("DELETE", `${this.#keepsakePath(id)}/music`);

  /** @type {(id: string, medium: string, swap: {with?: string}) => Promise<Keepsake>} */
  swapItem = (id, medium, body) => request("PUT", `${this.#keepsakePath(id)}/items/${medium}`, { body });

  /** @type {(id: string, item: {medium_id: string, in_place_of?: string}) => Promise<Keepsake>} */
  addItem = (id, body) => request("POST", `${this.#keepsakePath(id)}/items`, { body });

  /** @type {(id: string, medium: string) => Promise<Keepsake>} */
  dropItem = (id, medium) => request("DELETE", `${this.#keepsakePath(id)}/items/${medium}`);

  /**
   * The revision is for the browser, which keeps what it has played by its address.
   * @type {(id: string, revision: number) => string}
   */
  keepsakeUrl = (id, revision) => `${this.#keepsakePath(id)}/file?revision=${revision}`;

  /** @type {(id: string, which: "thumbnail" | "preview" | "original" | "motion" | "playback") => string} */
  fileUrl = (id, which) => `${this.path}/media/${id}/${which}`;

  /** @param {FacePlace} place */
  faceUrl = (place) => `${this.path}/media/${place.medium_id}/faces/${place.face}/thumbnail`;

  /** @param {string} id */
  #keepsakePath(id) {
    return `${this.path}/keepsakes/${id}`;
  }
}
