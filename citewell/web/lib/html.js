// Every string that goes through this tag becomes a text node or an attribute's value, and never markup.
import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
