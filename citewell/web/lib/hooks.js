// Loading, acting and keeping drafts, the same way in every view.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { backOff, get, isTransient, online, session } from "./api.js";

/**
 * Loads whenever `keys` change. `poll` gives the milliseconds until the next load, or nothing.
 * With `keep`, the last data stays on show while the next is loaded.
 */
export function useLoad(load, keys, { poll, keep = false } = {}) {
  const key = JSON.stringify(keys);
  const [state, setState] = useState({});
  const [turn, setTurn] = useState(0);
  const reload = () => setTurn((before) => before + 1);

  useEffect(() => {
    let wanted = true;
    let timer;
    let stopWaiting;
    (async () => load())().then(
      (data) => {
        if (!wanted) return;
        setState({ key, data });
        const wait = poll?.(data);
        if (wait) timer = setTimeout(reload, wait);
      },
      (error) => {
        if (!wanted) return;
        const offline = error.code === "offline";
        if (offline) stopWaiting = online.listen((back) => back && reload());
        if (isTransient(error)) backOff(error).then(() => wanted && reload());
        const again = offline || isTransient(error);
        setState((before) => (again && before.key === key && !before.error ? before : { key, error }));
      },
    );
    return () => {
      wanted = false;
      clearTimeout(timer);
      stopWaiting?.();
    };
  }, [key, turn]);

  const current = state.key === key;
  return {
    data: current || keep ? state.data : undefined,
    error: current ? state.error : undefined,
    loading: !current,
    reload,
    change: (update) => setState((before) => ({ ...before, data: update(before.data) })),
  };
}

/** A list that grows by a page at a time. */
export function usePages(path, field, query = {}, options = {}) {
  const [depth, setDepth] = useState({});
  const key = JSON.stringify([path, query]);
  const wanted = depth[key] ?? 1;
  const load = useLoad(
    async () => {
      const items = [];
      let cursor = "";
      for (let page = 0; page < wanted && cursor != null; page++) {
        const found = await get(path, { limit: 50, ...query, cursor });
        items.push(...found[field]);
        cursor = found.next_cursor;
      }
      return { items, hasMore: cursor != null };
    },
    [key, wanted],
    { keep: true, ...options },
  );
  return { ...load, more: () => setDepth({ [key]: wanted + 1 }) };
}

/** Runs one thing at a time, and keeps its error for showing. */
export function useAction(act) {
  const [state, setState] = useState({ busy: false });
  const running = useRef(false);
  const run = async (...given) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      setState({ busy: false, done: true, result: await act(...given) });
    } catch (error) {
      setState({ busy: false, error });
    } finally {
      running.current = false;
    }
  };
  // A dialog's form can stand inside another.
  const submit = (event) => (event.preventDefault(), event.stopPropagation(), run());
  return { ...state, run, submit, reset: () => setState({ busy: false }) };
}

const draftKey = (name) => JSON.stringify([session.get().tenant, session.get().name, name]);

export function saveDraft(name, value) {
  if (value === undefined) sessionStorage.removeItem(draftKey(name));
  else sessionStorage.setItem(draftKey(name), JSON.stringify(value));
}

/** State that outlasts a reload of this tab. Setting it to undefined goes back to `initial`. */
export function useDraft(name, initial) {
  const held = useMemo(() => ({ value: JSON.parse(sessionStorage.getItem(draftKey(name))) }), [name]);
  const [, show] = useState();
  const set = (next) => {
    held.value = typeof next === "function" ? next(held.value ?? initial) : next;
    show({});
    saveDraft(name, held.value);
  };
  return [held.value ?? initial, set];
}

export function useTitle(title) {
  useEffect(() => void (document.title = title ? `${title} · Citewell` : "Citewell"), [title]);
}
