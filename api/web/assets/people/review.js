// Questions about faces, a screen at a time, the most useful first.

import { avatar } from "../common/avatar.js";
import { element, fromTemplate, setPressed } from "../common/dom.js";
import { mediaOf, nameOf } from "../common/format.js";
import { hasStatus, LARGEST_PAGE } from "../common/http.js";
import { message } from "../shell/message.js";
import { acting, notify } from "../shell/notices.js";
import { pickPerson } from "../common/person-picker.js";
import { forgetPlace, keepPlace, savedPlace } from "../shell/place.js";
import { ReviewSaving } from "./review-saving.js";
import { mediumLink, peopleLink, revisit } from "../shell/routes.js";
import { say } from "../common/words.js";

const ON_A_SCREEN = 12;
/** @type {Set<string>} what the user left unanswered, which is not asked again until they want it */
const skipped = new Set();

/** @param {Api.Question} question */
const keyOf = ({ faces, person, like }) => JSON.stringify([faces[0], person ?? like[0]]);

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function reviewView(visit) {
  const { album, api, signal } = visit;
  const [title, address, kept] = [say("review"), location.hash, savedPlace().review];
  const { questions, replies, unasked } = kept ? { ...kept, unasked: 0 } : await nextQuestions(api);
  if (questions.length === 0) return { title, root: endOfReview(album.id, unasked) };
  const people = await peopleIn(api, questions);
  const view = fromTemplate("review", {
    questions: HTMLElement,
    count: HTMLElement,
    rest: HTMLButtonElement,
    save: HTMLButtonElement,
  });
  const cards = questions.map((question, index) => ({ question, reply: replies[index] ?? null, ...card(visit, question, people) }));
  const answered = () => cards.filter(({ reply }) => reply !== null);
  const draw = () => {
    for (const { reply, yes, no, other } of cards) {
      const choice = typeof reply === "object" ? reply : null;
      setPressed(yes, reply === true);
      setPressed(no, reply === false);
      setPressed(other, choice !== null);
      other.textContent = choice ? say("it-is", { name: choice.id ? nameOf(choice) : (choice.name ?? say("someone-new")) }) : say("someone-else");
    }
    const count = answered().length;
    view.count.textContent = say("answered", { count, total: cards.length });
    view.rest.disabled = count === cards.length;
    view.save.textContent = count > 0 ? say("save-and-go-on") : say("skip-these");
    // For Back, and for a reload.
    const review = { questions: cards.map(({ question }) => question), replies: cards.map(({ reply }) => reply) };
    if (!signal.aborted) keepPlace({ review: count > 0 ? review : undefined });
  };
  for (const own of cards) {
    /** @param {Reply | null} reply a second press takes it back */
    const give = (reply) => {
      own.reply = own.reply === reply ? null : reply;
      draw();
    };
    [own.yes.onclick, own.no.onclick] = [() => give(true), () => give(false)];
    own.other.onclick = acting(async () => {
      if (own.reply !== null && typeof own.reply === "object") return give(null);
      const names = cards.flatMap(({ reply }) => (typeof reply === "object" && reply?.name && !reply.id ? reply.name : []));
      const choice = await pickPerson(api, { except: own.question.from, unsaved: [...new Set(names)] });
      if (choice) give({ id: choice.id, name: choice.name });
    });
    view.questions.append(own.root);
  }
  view.rest.onclick = () => {
    for (const own of cards) own.reply ??= true;
    draw();
  };

  const saving = new ReviewSaving(api, people);
  /** @type {typeof cards} */
  const saved = [];
  let gone = 0;
  const save = async () => {
    for (const own of answered()) {
      if (await saving.save(own.question, own.reply ?? false)) saved.push(own);
      else gone += 1;
      cards.splice(cards.indexOf(own), 1);
      own.root.remove();
    }
    for (const { question } of cards) skipped.add(keyOf(question));
    const words = [saved.length > 0 && say("remembered"), gone > 0 && say("answers-gone", { count: gone })].filter(Boolean);
    if (words.length > 0) notify(words.join(" "), saved.length > 0 ? { undo } : {});
    forgetPlace(address);
    if (location.hash === address) revisit();
  };
  // The answers come back to be changed, above any that were given since.
  const undo = async () => {
    await saving.action.undo();
    if (location.hash !== address) return revisit();
    const since = savedPlace().review ?? { questions: [], replies: [] };
    const review = {
      questions: [...saved.map(({ question }) => question), ...since.questions],
      replies: [...saved.map(({ reply }) => reply), ...since.replies],
    };
    keepPlace({ review });
    revisit();
  };
  view.save.onclick = acting(async () => {
    view.questions.inert = true;
    await save().catch((error) => {
      view.questions.inert = false;
      draw();
      throw error;
    });
  });
  draw();
  return { title, root: view.root };
}

/**
 * @param {Visit} visit
 * @param {Api.Question} question
 * @param {Map<string, Api.Person>} people
 */
function card({ album, api }, { kind, faces, like, person, from }, people) {
  const view = fromTemplate("question", {
    words: HTMLElement,
    faces: HTMLElement,
    note: HTMLElement,
    yes: HTMLButtonElement,
    no: HTMLButtonElement,
    other: HTMLButtonElement,
  });
  const [name, group] = [people.get(person ?? "")?.name, people.get(from ?? "")];
  view.root.ariaLabel = view.words.textContent = name ? say("is-this", { name }) : say("is-this-same");
  const link = (/** @type {Api.FaceRef} */ face, /** @type {string} */ ariaLabel) =>
    element("a", { href: mediumLink(album.id, face.medium_id), ariaLabel }, avatar(api, face));
  const [[asked], [known]] = [faces, like];
  if (asked) view.faces.append(link(asked, say("whole-picture")));
  if (known) view.faces.append(link(known, say("picture-of", { name: name ?? say("other-face") })));
  view.note.textContent = say("question-note", { kind, media: group ? mediaOf(group) : "" });
  return view;
}

/** @param {Visit["api"]} api */
async function nextQuestions(api) {
  const { items } = await api.review(Math.min(ON_A_SCREEN + skipped.size, LARGEST_PAGE));
  const questions = items.filter((question) => !skipped.has(keyOf(question))).slice(0, ON_A_SCREEN);
  return { questions, replies: questions.map(() => /** @type {Reply | null} */ (null)), unasked: items.length };
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Question[]} questions
 */
async function peopleIn(api, questions) {
  const ids = new Set(questions.flatMap(({ person, from }) => [person ?? [], from ?? []].flat()));
  // A kept question may be about someone who has been merged since.
  const found = [...ids].map((id) => api.person(id).catch((error) => (hasStatus(error, 404) ? [] : Promise.reject(error))));
  return new Map((await Promise.all(found)).flat().map((person) => [person.id, person]));
}

/**
 * @param {string} album
 * @param {number} count of the questions that were skipped
 */
function endOfReview(album, count) {
  const back = element("a", { className: "button", href: peopleLink(album) }, say("back-to-people"));
  if (count === 0) return message(say("nothing-to-review"), say("nothing-to-review-help"), back);
  const askAgain = () => {
    skipped.clear();
    revisit();
  };
  const again = element("button", { className: "button primary", onclick: askAgain }, say("ask-again"));
  return message(say("skipped-count", { count }), say("skipped-help"), again, back);
}
