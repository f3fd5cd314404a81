// Files that are picked or dropped, each as `{file, key}`. A file in a folder is keyed by its path.
import { useState } from "preact/hooks";

/** @typedef {{file: File, key: string}} PickedFile */

const CLUTTER = /(^|\/)(\.|~\$|__MACOSX\/|(Thumbs\.db|desktop\.ini)$)/i;

/** @param {HTMLInputElement} input */
export const picked = (input) =>
  [...(input.files ?? [])]
    .filter((file) => !CLUTTER.test(file.webkitRelativePath))
    .map((file) => ({ file, key: file.webkitRelativePath || file.name }));

/** @param {DataTransfer} transfer */
async function dropped(transfer) {
  // The browser empties the transfer as soon as the event's handler yields.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? within(entry) : file ? [{ file, key: file.name }] : [];
  });
  return (await Promise.all(found)).flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<PickedFile[]>}
 */
async function within(entry) {
  const key = entry.fullPath.slice(1);
  if (CLUTTER.test(key)) return [];
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [{ file, key }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    found.push(...(await Promise.all(batch.map(within))).flat());
  }
  return found;
}

/**
 * Whether files hover over an element, and the handlers to put on it.
 * @param {(files: PickedFile[]) => unknown} take
 */
export function useDrop(take) {
  const [over, setOver] = useState(false);
  /** @type {Record<"onDragOver" | "onDragLeave" | "onDrop", (event: On<Element, DragEvent>) => unknown>} */
  const handlers = {
    onDragOver: (event) => event.dataTransfer?.types.includes("Files") && setOver(true),
    onDragLeave: (event) => event.currentTarget.contains(/** @type {Node} */ (event.relatedTarget)) || setOver(false),
    onDrop: async (event) => {
      setOver(false);
      if (event.dataTransfer?.types.includes("Files")) take(await dropped(event.dataTransfer));
    },
  };
  return /** @type {const} */ ([over, handlers]);
}

// A file that misses its target would otherwise replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
