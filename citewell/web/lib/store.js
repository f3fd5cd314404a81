// A value that several views share.
import { useLayoutEffect, useState } from "preact/hooks";

export function store(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of [...listeners]) listener(next);
    },
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Set when an approval, a handoff or a lesson appears or is decided, for the counts in the navigation. */
export const countsChanged = store();
export const recount = () => countsChanged.set();

export function useStore(shared) {
  const [, show] = useState(shared.get());
  useLayoutEffect(() => {
    show(shared.get());
    return shared.listen(show);
  }, [shared]);
  return shared.get();
}
