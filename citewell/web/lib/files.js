// Files that are picked or dropped, each as `{file, key}`. A file in a folder is keyed by its path.
import { useState } from "preact/hooks";

const CLUTTER = /(^|\/)(\.|~\$|__MACOSX\/|(Thumbs\.db|desktop\.ini)$)/i;

export const picked = (input) =>
  [...input.files]
    .filter((file) => !CLUTTER.test(file.webkitRelativePath))
    .map((file) => ({ file, key: file.webkitRelativePath || file.name }));

async function dropped(transfer) {
  // The browser empties the transfer as soon as the event's handler yields.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const given = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = given.map(([entry, file]) => (entry?.isDirectory ? within(entry) : [{ file, key: file.name }]));
  return (await Promise.all(found)).flat();
}

async function within(entry) {
  const key = entry.fullPath.slice(1);
  if (CLUTTER.test(key)) return [];
  if (entry.isFile) return [{ file: await new Promise((...settle) => entry.file(...settle)), key }];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    found.push(...(await Promise.all(batch.map(within))).flat());
  }
  return found;
}

/** Whether files hover over an element, and the handlers to put on it. */
export function useDrop(take) {
  const [over, setOver] = useState(false);
  const handlers = {
    onDragOver: (event) => event.dataTransfer.types.includes("Files") && setOver(true),
    onDragLeave: (event) => event.currentTarget.contains(event.relatedTarget) || setOver(false),
    onDrop: async (event) => {
      setOver(false);
      if (event.dataTransfer.types.includes("Files")) take(await dropped(event.dataTransfer));
    },
  };
  return [over, handlers];
}

// A file that misses its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
