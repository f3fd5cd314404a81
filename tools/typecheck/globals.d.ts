// Types that the web app's JSDoc comments can use without an import.

type Children = import("preact").ComponentChildren;
type Ref<T> = { current: T | null };
type PickedFile = import("../../citewell/web/lib/files.js").PickedFile;
type Dict<T = any> = Record<string, T>;
type Falsy = false | "" | 0 | null | undefined;
/** A prop that is often given as `condition && value`. */
type Maybe<T> = T | Falsy;
type Tone = "" | "info" | "good" | "warn" | "bad" | "plain" | "solid";
type IconName = keyof typeof import("../../citewell/web/components/icon.js").PATHS;
/** An event whose listener is on a `T`. */
type On<T, E = Event> = E & { currentTarget: T };

/** An error of the API's or of the app's own, as far as it is shown. */
type ShownError = Partial<Pick<Api.Problem, "status" | "code" | "detail" | "hint" | "retry_after">> & {
  message?: string;
};

/** What `useLoad` gives. */
interface Load<T> {
  data: T | undefined;
  error: ShownError | undefined;
  loading: boolean;
  reload(): void;
  change(update: (data: T) => T): void;
}

/** The props that tie a field to a value. */
interface Binding<T = any> {
  value: T;
  set(value: T): unknown;
}

/** The attributes that a shared component passes on to its element. Add one when a view needs it. */
type Attributes = {
  [
    name in
      | `aria-${string}`
      | `data-${string}`
      | "autocomplete"
      | "autofocus"
      | "class"
      | "disabled"
      | "list"
      | "max"
      | "maxlength"
      | "min"
      | "name"
      | "pattern"
      | "placeholder"
      | "readonly"
      | "required"
      | "role"
      | "spellcheck"
      | "step"
      | "title"
      | "type"
  ]?: string | number | boolean | null;
} & { [name: `on${Capitalize<string>}`]: ((event: any) => unknown) | undefined };

// templates.js writes calls to these in place of each html`…` template.
interface ElementProps extends Dict<unknown> {
  onInput?(event: On<HTMLInputElement>): unknown;
  onChange?(event: On<HTMLInputElement>): unknown;
  onKeyDown?(event: On<any, KeyboardEvent>): unknown;
}
declare function __template(tag: Function, content: Children): import("preact").VNode;
declare function __element(props: ElementProps, ...children: Children[]): import("preact").VNode;
declare function __component<T extends string | ((props: any) => Children)>(
  type: T,
): T extends string
  ? (props: Dict<unknown>) => import("preact").VNode
  : T extends () => Children
    ? (props: {}) => Children
    : T;
declare function __key(key: unknown): {};
