// Test media, all made from the sample photos.

import { readFile } from "node:fs/promises";

/** @typedef {import("playwright-core").Page} BrowserPage */

/** @param {string} sample */
const bytesOf = (sample) => readFile(new URL(`../../../samples/${sample}.jpg`, import.meta.url));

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
