// Why a shot won or lost its burst, in words.

import { formatList } from "../common/format.js";

export const REASONS = /** @type {const} */ ([
  { key: "rating", name: "First impression", advantage: "looks better as a whole" },
  { key: "sharpness", name: "Sharpness", advantage: "is sharper" },
  { key: "exposure", name: "Light", advantage: "is better lit" },
  { key: "eyes_open", name: "Open eyes", advantage: "has more open eyes" },
  { key: "smiles", name: "Smiles", advantage: "has bigger smiles" },
  { key: "framing", name: "Framing", advantage: "cuts people off less" },
]);

/** Nobody would see a smaller difference in a reason. */
const NOTICEABLE = 0.02;
/** The loser's merits did not decide anything, so only plain ones are worth a word. */
const PLAIN = 0.1;

/** @param {Medium} shot */
const scoreOf = (shot) => shot.quality?.score ?? 0;

/**
 * The shot to compare with: the best one, or for the best one the runner-up.
 * @param {Medium} medium
 * @param {Medium[]} shots
 */
export function rivalOf(medium, shots) {
  const others = shots.filter((shot) => shot.id !== medium.id).sort((a, b) => scoreOf(b) - scoreOf(a));
  return others.find((shot) => shot.burst?.best) ?? others[0];
}

/**
 * @param {Medium} medium
 * @param {Medium} rival
 */
export function verdict(medium, rival) {
  const won = Boolean(medium.burst?.best);
  const [winner, loser] = won ? [medium, rival] : [rival, medium];
  const [winnerName, loserName] = won ? ["This shot", "the runner-up"] : ["The best shot", "this one"];
  if (!winner.burst?.best) return "The best shot of this burst is hidden.";
  if (winner.burst.pinned) {
    const overruled = scoreOf(loser) > scoreOf(winner) ? `, although ${loserName} scores higher` : "";
    return `${winnerName} was pinned by hand${overruled}.`;
  }
  if ((winner.burst.stars ?? 0) > (loser.burst?.stars ?? 0)) {
    const said = winner.burst.stars === 5 ? "it has five stars" : `${loserName} was rejected`;
    return `${winnerName} won because ${said} in another program.`;
  }
  if (scoreOf(loser) > scoreOf(winner)) return "This shot scores higher, but is left out while it is hidden.";
  const [gains, losses] = [advantages(winner, loser, NOTICEABLE), advantages(loser, winner, PLAIN)];
  if (gains.length === 0) {
    return scoreOf(winner) === scoreOf(loser)
      ? `${winnerName} and ${loserName} score the same, so either would do.`
      : `${winnerName} scores a little higher than ${loserName}, with no one reason standing out.`;
  }
  const concession = losses.length > 0 ? `, although ${loserName} ${formatList(losses)}` : "";
  return `${winnerName} won because it ${formatList(gains)}${concession}.`;
}

/**
 * @param {Medium} shot
 * @param {Medium} other
 * @param {number} leastLead
 */
function advantages(shot, other, leastLead) {
  // A step's rating takes the place of these two.
  const unused = shot.decisions?.rating ? ["sharpness", "exposure"] : [];
  const leads = REASONS.filter(({ key }) => !unused.includes(key)).map(({ key, advantage }) => {
    const [own, others] = [shot.quality?.[key] ?? null, other.quality?.[key] ?? null];
    return { advantage, lead: own === null || others === null ? 0 : own - others };
  });
  return leads.filter(({ lead }) => lead >= leastLead).map(({ advantage }) => advantage);
}
