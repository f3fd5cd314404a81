// The viewer by itself, for a version that is opened from the library or by a link to a place in it.
import { useMemo } from "preact/hooks";
import { html } from "../../lib/html.js";
import { usePlace } from "../../lib/router.js";
import { Viewer } from "./viewer.js";

export function VersionPage({ id, number }) {
  const { query } = usePlace();
  // The page is the viewer's to turn, so the marks stay on the one that the link opened.
  const boxes = useMemo(
    () =>
      query.getAll("box").map((edges) => {
        const [x0, y0, x1, y1] = edges.split(",").map(Number);
        return { page: Number(query.get("page")), x0, y0, x1, y1 };
      }),
    [id, number],
  );
  return html`<${Viewer}
    alone
    source=${{ document_id: id, version: Number(number), page: boxes[0]?.page ?? null, boxes, locator: query.get("at") }}
  />`;
}
