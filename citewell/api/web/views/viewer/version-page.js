// The viewer by itself, for a version that is opened from the library.
import { html } from "../../lib/html.js";
import { usePlace } from "../../lib/router.js";
import { Viewer } from "./viewer.js";

export function VersionPage({ id, number }) {
  const locator = usePlace().query.get("at");
  return html`<${Viewer}
    alone
    source=${{ document_id: id, version: Number(number), page: null, boxes: [], locator }}
  />`;
}
