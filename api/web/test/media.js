// Test media, made from the sample photos and by FFmpeg.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

/** @typedef {import("playwright-core").Page} BrowserPage */

const SAMPLES = fileURLToPath(new URL("../../../samples/", import.meta.url));

const PIPED_MOV = ["-movflags", "frag_keyframe+empty_moov", "-f", "mov"];

/** Filter graphs whose pictures are too far apart to pass for near-duplicates. */
const DIFFERENT_PICTURES = [
  ...["astronaut", "grace-hopper", "cat", "coffee", "rocket"].map((sample) => `movie=${sample}.jpg`),
  "movie=astronaut.jpg,crop=220:170:280:340",
  "movie=astronaut.jpg,crop=140:280:350:0",
  "movie=astronaut.jpg,crop=110:330:0:0",
  "movie=astronaut.jpg,crop=200:170:60:300",
  "movie=grace-hopper.jpg,crop=300:200:150:380",
  "movie=grace-hopper.jpg,crop=170:300:0:0",
  "movie=cat.jpg,crop=110:90:115:70",
  "movie=cat.jpg,crop=130:110:0:180",
  "movie=coffee.jpg,crop=140:200:460:0",
  "movie=coffee.jpg,crop=150:150:290:200",
  "movie=rocket.jpg,crop=150:300:0:60",
  "movie=rocket.jpg,crop=300:90:170:335",
  ...["mandelbrot", "testsrc", "testsrc2", "smptebars", "colorchart", "colorspectrum"],
  ...["sierpinski=seed=1", "life=seed=1:size=40x30", "cellauto=rule=30:seed=1", "zoneplate=kx2=256:ky2=256"],
];

/** @param {string} sample */
const bytesOf = (sample) => readFile(`${SAMPLES}${sample}.jpg`);

/**
 * @param {string} graph
 * @param {string[]} output
 */
async function generate(graph, ...output) {
  const command = ["-v", "error", "-f", "lavfi", "-i", graph, ...output, "-"];
  return (await promisify(execFile)("ffmpeg", command, { cwd: SAMPLES, encoding: "buffer" })).stdout;
}

/**
 * Pictures that are all different, one a day from the first of the month.
 * @param {string} month such as 202404
 * @param {number} count
 */
export async function differentPictures(month, count) {
  if (count > DIFFERENT_PICTURES.length) throw new Error(`There are only ${DIFFERENT_PICTURES.length} pictures.`);
  const files = [];
  for (const [day, graph] of DIFFERENT_PICTURES.slice(0, count).entries()) {
    const buffer = await generate(`${graph},scale=480:-2`, "-frames:v", "1", "-q:v", "3", "-f", "mjpeg");
    files.push({ name: `IMG_${month}${String(day + 1).padStart(2, "0")}_120000.jpg`, mimeType: "image/jpeg", buffer });
  }
  return files;
}

/**
 * @param {[string, string]} samples
 * @param {string} name
 */
export async function sideBySide([left, right], name) {
  const graph = `movie=${left}.jpg,scale=-2:512[a];movie=${right}.jpg,scale=-2:512[b];[a][b]hstack`;
  return { name, mimeType: "image/jpeg", buffer: await generate(graph, "-frames:v", "1", "-q:v", "3", "-f", "mjpeg") };
}

/**
 * A clip that shows one sample and then another, for six seconds each.
 * @param {[string, string]} samples
 * @param {string} name
 */
export async function twoScenes(samples, name) {
  const still = (/** @type {string} */ sample) => `movie=${sample}.jpg,scale=320:240,setsar=1,loop=29:1,setpts=N/5/TB`;
  const graph = `${still(samples[0])}[a];${still(samples[1])}[b];[a][b]concat,fps=5`;
  const output = ["-c:v", "libvpx", "-g", "5", "-f", "matroska"];
  return { name, mimeType: "video/webm", buffer: await generate(graph, ...output) };
}

/**
 * A clip of ten-bit HEVC, as an iPhone records it. Chromium cannot play that without a graphics card.
 * @param {string} sample
 * @param {string} name
 */
export async function hevcClipOf(sample, name) {
  const codec = ["-c:v", "libx265", "-x265-params", "log-level=none:pools=1", "-pix_fmt", "yuv420p10le", "-tag:v", "hvc1"];
  const graph = `movie=${sample}.jpg,scale=320:240,setsar=1,loop=19:1,setpts=N/10/TB`;
  return { name, mimeType: "video/quicktime", buffer: await generate(graph, ...codec, ...PIPED_MOV) };
}

/**
 * A clip in which nothing moves.
 * @param {string} sample
 * @param {string} name
 */
export async function stillClipOf(sample, name, seconds = 30) {
  const graph = `movie=${sample}.jpg,scale=320:-2,setsar=1,loop=${seconds * 2 - 1}:1,setpts=N/2/TB,fps=2`;
  const codec = ["-c:v", "libx264", "-pix_fmt", "yuv420p", "-crf", "12"];
  return { name, mimeType: "video/quicktime", buffer: await generate(graph, ...codec, ...PIPED_MOV) };
}

export async function tune() {
  return { name: "tune.flac", mimeType: "audio/flac", buffer: await generate("sine=duration=3", "-f", "flac") };
}

/**
 * The name trails the picture, so that no two copies are the same bytes.
 * @param {string} sample
 * @param {string} name
 */
export async function copyOf(sample, name) {
  return { name, mimeType: "image/jpeg", buffer: Buffer.concat([await bytesOf(sample), Buffer.from(name)]) };
}

/**
 * @param {BrowserPage} page
 * @param {string} sample
 * @param {string} name
 */
export async function blurredCopyOf(page, sample, name) {
  const source = [...(await bytesOf(sample))];
  const bytes = await page.evaluate(async (jpeg) => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(jpeg)]));
    const canvas = new OffscreenCanvas(picture.width, picture.height);
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.drawImage(picture, 0, 0);
    pen.filter = "blur(1.5px)";
    pen.drawImage(picture, 0, 0);
    return [...new Uint8Array(await (await canvas.convertToBlob({ type: "image/jpeg" })).arrayBuffer())];
  }, source);
  return { name, mimeType: "image/jpeg", buffer: Buffer.from(bytes) };
}

/**
 * A short clip of a sample, recorded by the browser so that it can also play it.
 * @param {BrowserPage} page
 * @param {string} sample
 * @param {string} name
 */
export async function clipOf(page, sample, name) {
  const source = [...(await bytesOf(sample))];
  const bytes = await page.evaluate(async (jpeg) => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(jpeg)]));
    const canvas = Object.assign(document.createElement("canvas"), { width: picture.width, height: picture.height });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm;codecs=vp8" });
    /** @type {Promise<Blob>} */
    const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    recorder.start();
    for (let frame = 0; frame < 20; frame++) {
      pen.drawImage(picture, 0, 0);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    recorder.stop();
    return [...new Uint8Array(await (await recorded).arrayBuffer())];
  }, source);
  return { name, mimeType: "video/webm", buffer: Buffer.from(bytes) };
}
