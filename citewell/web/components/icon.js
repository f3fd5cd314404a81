import { html } from "../lib/html.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const LENS = "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20";
const SHEET = "M6 3h8l5 5v13H6zM14 3v5h5";
export const PATHS = {
  admin: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4v6M9 14v6",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  approvals: "M12 3 5 6v6c0 4 3 7 7 9 4-2 7-5 7-9V6zM9 12l2 2 4-4",
  attach: "M17 8v8a5 5 0 0 1-10 0V6.5a3.3 3.3 0 0 1 6.6 0V16a1.6 1.6 0 0 1-3.2 0V8",
  bad: "M8 14V4H4v10zM8 14l3 7c2 0 3-1 3-3v-3h5l1-2-2-9H8",
  calendar: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  check: "M5 13l4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
  conflict: "M4 8h14l-3-3M20 16H6l3 3",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  external: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  file: SHEET,
  folder: "M3 5h7l2 3h9v11H3z",
  good: "M8 10v10H4V10zM8 10l3-7c2 0 3 1 3 3v3h5l1 2-2 9H8",
  handoff: "M9 4a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7M3 20a6 6 0 0 1 12 0M16 12h6M19 9l3 3-3 3",
  info: `${RING}M12 11v5M12 8v.1`,
  left: "M15 5l-7 7 7 7",
  lesson: "M9 17v-2a6 6 0 1 1 6 0v2zM10 20.5h4",
  library: "M4 4h4v16H4zM8 6h4v14H8M14 7l4-1 3 13-4 1z",
  menu: "M4 7h16M4 12h16M4 17h16",
  more: "M5 11.2a.8.8 0 1 0 .01 0M12 11.2a.8.8 0 1 0 .01 0M19 11.2a.8.8 0 1 0 .01 0",
  nothing: `${RING}M8 12h8`,
  pause: "M9 5v14M15 5v14",
  pending: RING,
  plan: "M4 6l1.5 1.5L8 5M4 13l1.5 1.5L8 12M5 19h2M12 6h8M12 13h8M12 19h8",
  play: "M8 5v14l11-7z",
  plus: "M12 5v14M5 12h14",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 17v.1`,
  reports: `${SHEET}M10 17v-3M13 17v-5M16 17v-2`,
  retry: "M4 5v5h5M4.5 10A8 8 0 1 1 5 15.5",
  right: "M9 5l7 7-7 7",
  rotate: "M20 5v5h-5M19.5 10A8 8 0 1 0 19 15.5",
  search: LENS,
  send: "M12 19V5M6 11l6-6 6 6",
  skip: "M6 6v12l9-6zM18 6v12",
  stop: "M7 7h10v10H7z",
  table: "M4 5h16v14H4zM4 10h16M10 5v14",
  tools: "M13 3 5 14h6l-1 7 9-11h-6z",
  trace: "M4 6h6M8 12h8M13 18h7",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  zoomIn: `${LENS}M8 10.5h5M10.5 8v5`,
  zoomOut: `${LENS}M8 10.5h5`,
};

/** @param {{name: IconName}} props */
export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;

/** @param {Attributes & {icon: IconName, label: string}} props */
export const IconButton = ({ icon, label, ...rest }) =>
  html`<button type="button" class="bare" aria-label=${label} title=${label} ...${rest}>
    <${Icon} name=${icon} />
  </button>`;
