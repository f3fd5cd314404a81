/**
 * Scrolls rectangles to the middle of a pane, or their beginning into view if they are larger than it.
 * @param {Element} pane
 * @param {DOMRect[]} rectangles
 */
export function reveal(pane, rectangles) {
  const frame = pane.getBoundingClientRect();
  /** @type {(start: "left" | "top", end: "right" | "bottom", room: number) => number} */
  const shift = (start, end, room) => {
    const first = Math.min(...rectangles.map((each) => each[start]));
    const length = Math.max(...rectangles.map((each) => each[end])) - first;
    return first - frame[start] - Math.max((room - length) / 2, 24);
  };
  pane.scrollBy(shift("left", "right", pane.clientWidth), shift("top", "bottom", pane.clientHeight));
}
