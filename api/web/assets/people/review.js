// Questions about faces, a screen at a time, the most useful first.

import { avatar } from "../common/avatar.js";
import { element, fromTemplate, setPressed } from "../common/dom.js";
import { mediaOf } from "../common/format.js";
import { LARGEST_PAGE } from "../common/http.js";
import { message } from "../shell/message.js";
import { acting, notify } from "../shell/notices.js";
import { forgetPlace } from "../shell/place.js";
import { mediumLink, peopleLink, revisit } from "../shell/routes.js";

const ON_A_SCREEN = 12;
/** @type {Set<string>} what the user left unanswered, which is not asked again until the page is loaded anew */
const skipped = new Set();

/** @param {Api.Question} question */
const keyOf = ({ faces, person, like }) => JSON.stringify([faces[0], person ?? like[0]]);

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function reviewView(visit) {
  const { album, api } = visit;
  const title = "Review faces";
  const { items } = await api.review(Math.min(ON_A_SCREEN + skipped.size, LARGEST_PAGE));
  const questions = items.filter((question) => !skipped.has(keyOf(question))).slice(0, ON_A_SCREEN);
  if (questions.length === 0) {
    const back = element("a", { className: "button", href: peopleLink(album.id) }, "Back to the people");
    return { title, root: message("Nothing to review", "New photos may bring new questions.", back) };
  }
  const ids = new Set(questions.flatMap(({ person, from }) => [person ?? [], from ?? []].flat()));
  const people = new Map((await Promise.all([...ids].map(api.person))).map((person) => [person.id, person]));
  const view = fromTemplate("review", {
    questions: HTMLElement,
    count: HTMLElement,
    rest: HTMLButtonElement,
    save: HTMLButtonElement,
  });
  /** @type {Map<Api.Question, boolean>} */
  const answers = new Map();
  const cards = questions.map((question) => ({ question, ...card(visit, question, people) }));
  const draw = () => {
    for (const { question, yes, no } of cards) {
      setPressed(yes, answers.get(question) === true);
      setPressed(no, answers.get(question) === false);
    }
    view.count.textContent = `${answers.size} of ${questions.length} answered`;
    view.rest.disabled = answers.size === questions.length;
    view.save.textContent = answers.size > 0 ? "Save and go on" : "Skip these";
  };
  for (const { question, root, yes, no } of cards) {
    /** @param {boolean} answer a second press takes it back */
    const press = (answer) => () => {
      if (answers.get(question) === answer) answers.delete(question);
      else answers.set(question, answer);
      draw();
    };
    [yes.onclick, no.onclick] = [press(true), press(false)];
    view.questions.append(root);
  }
  view.rest.onclick = () => {
    for (const question of questions) answers.set(question, answers.get(question) ?? true);
    draw();
  };
  view.save.onclick = acting(async () => {
    try {
      await send(api, answers, people);
      for (const question of questions) if (!answers.has(question)) skipped.add(keyOf(question));
      if (answers.size > 0) notify("Thanks. mekiki will remember that.");
    } finally {
      // Also after a failure, since some answers may have been taken.
      forgetPlace(location.hash);
      revisit();
    }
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
  });
  const [name, group] = [people.get(person ?? "")?.name, people.get(from ?? "")];
  view.root.ariaLabel = view.words.textContent = name ? `Is this ${name}?` : "Is this the same person?";
  // In another tab, so that the answers given so far stay.
  const link = (/** @type {Api.FaceRef} */ face, /** @type {string} */ ariaLabel) =>
    element("a", { href: mediumLink(album.id, face.medium_id), target: "_blank", ariaLabel }, avatar(api, face));
  const [[asked], [known]] = [faces, like];
  if (asked) view.faces.append(link(asked, "The whole picture"));
  if (known) view.faces.append(link(known, `The picture of ${name ?? "the other face"}`));
  const notes = {
    face: "Not in anyone’s album yet.",
    confirm: "It is in their album now.",
    merge: `Yes brings along ${group && mediaOf(group)}.`,
    pair: "Yes makes a new person.",
  };
  view.note.textContent = notes[kind];
  return view;
}

/**
 * @param {Visit["api"]} api
 * @param {Map<Api.Question, boolean>} answers
 * @param {Map<string, Api.Person>} people
 */
async function send(api, answers, people) {
  /** @type {Api.GivenAnswer[]} */
  const said = [];
  const joinings = [];
  for (const [{ kind, faces, like, person, from }, yes] of answers) {
    // Someone without a name is whoever was shown, and must stay that for the answer to hold.
    if (person && !people.get(person)?.name) said.push({ faces: like, is: person });
    if (!yes) said.push(person ? { faces, is_not: person } : { faces, unlike: like[0] });
    else if (!person) joinings.push(() => api.createPerson([...faces, ...like].slice(0, LARGEST_PAGE)));
    else if (kind === "merge" && from) joinings.push(() => api.merge(person, from));
    else said.push({ faces, is: person });
  }
  if (said.length > 0) await api.answer(said);
  for (const join of joinings) await join();
}
