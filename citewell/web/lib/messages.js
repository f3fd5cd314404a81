// The server words its messages for programs and for those who run it. An employee is shown only what they can use.
import { session } from "./api.js";

export const isAdmin = () => session.get()?.role === "admin";

/** How the server writes a command or a field, a setting, an option, an address, an id and its log. */
const FOR_OPERATORS =
  /`|\b[A-Z]{2,}_[A-Z_]{2,}\b|\s--[a-z]|\s\/(v1|openapi)|:\/\/|\bids?\b|\b[a-z]{2,3}_[0-9a-z]{16,}\b|\b(the|its|server's) log\b/;

/**
 * For an employee, without the sentences that are meant for an operator.
 * @param {string} message
 */
export const forReader = (message) =>
  isAdmin()
    ? message
    : message
        .split(/(?<=[.?]) +/)
        .filter((sentence) => !FOR_OPERATORS.test(sentence))
        .join(" ");

/**
 * What came of an action. A receipt is the tool's own, and may well give an id or an address.
 * @param {string | undefined} state
 * @param {string | null | undefined} detail
 */
export const detailOf = (state, detail) => (state === "done" ? detail : forReader(detail ?? ""));
