// Pictures of pages. The API lets no browser cache them, so the last few are held here, in memory alone.
import { blob } from "./api.js";

const KEPT = 24;
export const FIRST_SCALE = 1.5;

/** @type {Map<string, ReturnType<typeof decoded>>} */
const pictures = new Map();

/**
 * Gives `{address, ratio, width}` once the picture is ready to draw.
 * @param {Pick<Api.Source, "document_id" | "version">} source
 * @param {number} page
 */
export function pageImage({ document_id, version }, page, scale = FIRST_SCALE) {
  const path = `documents/${document_id}/versions/${version}/pages/${page}.png`;
  const key = `${path} ${scale}`;
  const picture = pictures.get(key) ?? blob(path, { scale }).then(decoded);
  picture.catch(() => pictures.delete(key));
  pictures.delete(key);
  pictures.set(key, picture);
  for (const [oldest, unused] of [...pictures].slice(0, -KEPT)) {
    pictures.delete(oldest);
    unused.then(
      ({ address }) => URL.revokeObjectURL(address),
      () => {},
    );
  }
  return picture;
}

/** @param {Pick<Api.Source, "document_id" | "version" | "page">} source */
export const preloadPage = (source) => source.page && pageImage(source, source.page);

/** @param {Blob} data */
async function decoded(data) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(data) });
  await image.decode();
  return { address: image.src, ratio: image.naturalWidth / image.naturalHeight, width: image.naturalWidth };
}
