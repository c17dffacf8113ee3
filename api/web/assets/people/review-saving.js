// Saving the review's answers, one at a time, so that a failure loses none.

import { assign } from "./assigning.js";
import { stillThere } from "../common/batches.js";
import { plainName } from "../common/format.js";
import { hasStatus, LARGEST_PAGE } from "../common/http.js";

/** The answers of one screen, which are undone together. */
export class ReviewSaving {
  /** @type {Map<string, string>} who each has become: a merged person by their id, and a new one by their name */
  #became = new Map();

  /**
   * @param {Visit["api"]} api
   * @param {Map<string, Api.Person>} people
   */
  constructor(api, people) {
    this.action = api.asAction();
    this.people = people;
  }

  /**
   * @param {Api.Question} question
   * @param {Reply} reply
   * @returns {Promise<boolean>} false if the picture or the person that it was about is gone
   */
  async save(question, reply) {
    /** @type {(asked: Api.Question) => Promise<boolean>} */
    const attempt = (asked) => {
      const sent = typeof reply === "boolean" ? this.#answer(asked, reply) : this.#identify(asked, reply);
      return sent.then(() => true, (error) => (hasStatus(error, 404) ? false : Promise.reject(error)));
    };
    if (await attempt(question)) return true;
    const media = await stillThere(this.action, [...question.faces, ...question.like].map((face) => face.medium_id));
    const left = (/** @type {Api.FaceRef[]} */ all) => all.filter((face) => media.includes(face.medium_id));
    const [faces, like] = [left(question.faces), left(question.like)];
    const lacksOtherFace = typeof reply === "boolean" && !question.person && like.length === 0;
    return faces.length > 0 && !lacksOtherFace && attempt({ ...question, faces, like });
  }

  /**
   * @param {Api.Question} question
   * @param {boolean} yes
   */
  async #answer({ kind, faces, like, person, from }, yes) {
    const api = this.action;
    // Someone without a name is whoever was shown, and must stay that for the answer to hold.
    if (person && !this.people.get(person)?.name) await api.answer([{ faces: like, is: person }]);
    if (!yes) await api.answer([person ? { faces, is_not: person } : { faces, unlike: like[0] }]);
    else if (!person) await api.createPerson([...faces, ...like].slice(0, LARGEST_PAGE));
    else if (kind === "merge" && from) await this.#merge(person, from);
    else await api.answer([{ faces, is: person }]);
  }

  /**
   * @param {Api.Question} question
   * @param {Choice} choice
   */
  async #identify({ kind, faces, person, from }, { id, name }) {
    const newName = !id && name ? plainName(name) : null;
    const known = id ?? this.#became.get(newName ?? "");
    let who = known ? this.#now(known) : null;
    if (kind !== "merge" || !from) {
      who = await assign(this.action, { found: faces }, { id: who, name });
    } else if (who) {
      await this.#merge(who, from);
    } else {
      await this.action.answer([{ faces, is: (who = from) }, { faces, is_not: person }]);
      if (name) await this.action.changePerson(from, { name });
    }
    if (newName) this.#became.set(newName, who);
  }

  /** @type {(id: string) => string} */
  #now = (id) => (this.#became.has(id) ? this.#now(this.#became.get(id) ?? "") : id);

  /** @type {(into: string, from: string) => Promise<void>} */
  #merge = async (into, from) => {
    if (into === from) return;
    await this.action.merge(into, from);
    this.#became.set(from, into);
  };
}
