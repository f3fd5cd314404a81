// Loading, acting and keeping drafts, the same way in every view.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { backOff, currentUser, get, isTransient, online } from "./api.js";

/** @template T @typedef {{poll?: (data: T) => Maybe<number>, keep?: boolean}} LoadOptions */

/** @type {<T>(load: () => T) => Promise<Awaited<T>>} */
const settle = (load) => new Promise((resolve) => resolve(Promise.resolve(load())));

/**
 * Loads whenever `keys` change. `poll` gives the milliseconds until the next load, or nothing.
 * With `keep`, the last data stays on show while the next is loaded.
 * @template T
 * @param {() => T} load
 * @param {unknown[]} keys
 * @param {LoadOptions<NoInfer<Awaited<T>>>} [options]
 * @returns {Load<Awaited<T>>}
 */
export function useLoad(load, keys, { poll, keep = false } = {}) {
  const key = JSON.stringify(keys);
  const [state, setState] = useState(/** @type {{key?: string, data?: Awaited<T>, error?: ShownError}} */ ({}));
  const [turn, setTurn] = useState(0);
  const reload = () => setTurn((before) => before + 1);

  useEffect(() => {
    let wanted = true;
    let timer = 0;
    let stopWaiting = () => {};
    settle(load).then(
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
      stopWaiting();
    };
  }, [key, turn]);

  const current = state.key === key;
  return {
    data: current || keep ? state.data : undefined,
    error: current ? state.error : undefined,
    loading: !current,
    reload,
    change: (update) =>
      setState((before) => (before.data === undefined ? before : { ...before, data: update(before.data) })),
  };
}

/**
 * A list that grows by a page at a time.
 * @template {string} Path
 * @template {keyof Api.Get<Path>} Field
 * @param {Api.Route<"get", Path>} path
 * @param {Field} field
 * @param {Dict} [query]
 * @param {LoadOptions<{items: Api.Item<Path, Field>[]}>} [options]
 */
export function usePages(path, field, query = {}, options = {}) {
  const [depth, setDepth] = useState(/** @type {Dict<number>} */ ({}));
  const key = JSON.stringify([path, query]);
  const wanted = depth[key] ?? 1;
  const load = useLoad(
    async () => {
      /** @type {Api.Item<Path, Field>[]} */
      const items = [];
      let cursor = "";
      for (let page = 0; page < wanted && cursor != null; page++) {
        const found = await get(String(path), { limit: 50, ...query, cursor });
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

/**
 * Runs one thing at a time, and keeps its error for showing.
 * @template T
 * @param {(...given: any[]) => T} act
 */
export function useAction(act) {
  const [state, setState] = useState(
    /** @type {{busy: boolean, done?: true, result?: Awaited<T>, error?: ShownError}} */ ({ busy: false }),
  );
  const running = useRef(false);
  /** @param {any[]} given */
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
  /** @param {Event} event It goes no further, since a dialog's form can stand inside another. */
  const submit = (event) => (event.preventDefault(), event.stopPropagation(), run());
  return { ...state, run, submit, reset: () => setState({ busy: false }) };
}

/** @param {string} name */
const draftKey = (name) => JSON.stringify([currentUser().tenant, currentUser().name, name]);

/**
 * @param {string} name
 * @param {unknown} value
 */
export function saveDraft(name, value) {
  if (value === undefined) sessionStorage.removeItem(draftKey(name));
  else sessionStorage.setItem(draftKey(name), JSON.stringify(value));
}

/** @param {string} name */
export const loadDraft = (name) => JSON.parse(sessionStorage.getItem(draftKey(name)) ?? "null");

/**
 * State that outlasts a reload of this tab. Setting it to undefined goes back to `initial`.
 * @template T
 * @param {string} name
 * @param {T} initial
 * @returns {[T, (next: T | undefined | ((now: T) => T | undefined)) => void]}
 */
export function useDraft(name, initial) {
  const held = useMemo(() => ({ value: loadDraft(name) }), [name]);
  const [, show] = useState({});
  /** @param {unknown} next */
  const set = (next) => {
    held.value = typeof next === "function" ? next(held.value ?? initial) : next;
    show({});
    saveDraft(name, held.value);
  };
  return [held.value ?? initial, set];
}

/** @param {string} [title] */
export function useTitle(title) {
  useEffect(() => void (document.title = title ? `${title} · Citewell` : "Citewell"), [title]);
}
