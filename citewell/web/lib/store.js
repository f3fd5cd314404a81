// A value that several views share.
import { useLayoutEffect, useState } from "preact/hooks";

/**
 * @template T
 * @param {T} value
 */
export function store(value) {
  /** @type {Set<(value: T) => unknown>} */
  const listeners = new Set();
  return {
    get: () => value,
    /** @param {T} next */
    set(next) {
      value = next;
      for (const listener of [...listeners]) listener(next);
    },
    /** @param {(value: T) => unknown} listener */
    listen(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

/** Set when an approval, a handoff or a lesson appears or is decided, for the counts in the navigation. */
export const countsChanged = store(undefined);
export const recount = () => countsChanged.set(undefined);

/**
 * @template T
 * @param {ReturnType<typeof store<T>>} shared
 */
export function useStore(shared) {
  const [, show] = useState(shared.get());
  useLayoutEffect(() => {
    show(shared.get());
    return shared.listen(show);
  }, [shared]);
  return shared.get();
}
