// Why a shot won or lost its burst, in words.

import { formatList } from "../common/format.js";
import { say } from "../common/words.js";

export const REASONS = /** @type {const} */ (["rating", "sharpness", "exposure", "eyes_open", "smiles", "framing"]);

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
  const names = { winner: say("winner", { won }), loser: say("loser", { won }) };
  const isOverruled = scoreOf(loser) > scoreOf(winner);
  if (!winner.burst?.best) return say("best-is-hidden");
  if (winner.burst.pinned) return say("won-by-pin", { ...names, overruled: isOverruled });
  const stars = winner.burst.stars ?? 0;
  if (stars > (loser.burst?.stars ?? 0)) return say("won-by-stars", { ...names, stars });
  if (isOverruled) return say("better-but-hidden");
  const [gains, losses] = [advantages(winner, loser, NOTICEABLE), advantages(loser, winner, PLAIN)];
  if (gains.length === 0) return say("won-narrowly", { ...names, tied: scoreOf(winner) === scoreOf(loser) });
  return say("won-because", { ...names, gains: formatList(gains), losses: formatList(losses), count: losses.length });
}

/**
 * @param {Medium} shot
 * @param {Medium} other
 * @param {number} leastLead
 */
function advantages(shot, other, leastLead) {
  // A step's rating takes the place of these two.
  const unused = shot.decisions?.rating ? ["sharpness", "exposure"] : [];
  const leads = REASONS.filter((key) => !unused.includes(key)).map((key) => {
    const [own, others] = [shot.quality?.[key] ?? null, other.quality?.[key] ?? null];
    return { key, lead: own === null || others === null ? 0 : own - others };
  });
  return leads.filter(({ lead }) => lead >= leastLead).map(({ key }) => say("advantage", { key }));
}
