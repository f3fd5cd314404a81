// The API's responses, from the OpenAPI document that check.js turns into build/openapi.d.ts.
import type { paths } from "../../build/openapi.js";

type Method = "get" | "post" | "put" | "patch" | "delete";

/** Whether a path fits a route, segment by segment. Any text fits a {parameter}. */
type Fits<Path, Route> = Route extends `${infer Segment}/${infer RouteRest}`
  ? Path extends `${infer Given}/${infer PathRest}`
    ? Fits<Given, Segment> extends true
      ? Fits<PathRest, RouteRest>
      : false
    : false
  : Path extends `${string}/${string}`
    ? false
    : Route extends `{${string}}${string}` | Path
      ? true
      : false;

type Routes<M extends Method> = {
  [R in keyof paths as R extends `/v1/${infer Rest}` ? (paths[R][M] extends object ? Rest : never) : never]: Body<
    paths[R][M]
  >;
};

type Body<Operation> = Operation extends { responses: infer Responses }
  ? Responses[keyof Responses & (200 | 201 | 202 | 204)] extends infer Response
    ? Response extends { content: { "application/json": infer Json } }
      ? Json
      : null
    : never
  : never;

type Matches<Path, Known> = { [R in keyof Known]: Fits<Path, R> extends true ? Known[R] : never }[keyof Known];

type Lookup<Path, Known> = Path extends keyof Known ? Known[Path] : Matches<Path, Known>;

/** A path that begins with a variable could be any route. */
type IsOpaque<Path> = string extends (Path extends `${infer First}/${string}` ? First : Path) ? true : false;

declare global {
  namespace Api {
    /** What a request gives. */
    type Response<M extends Method, Path> = IsOpaque<Path> extends true ? any : Lookup<Path, Routes<M>>;
    /** The path itself, if the server has such a route. */
    type Route<M extends Method, Path> = [Response<M, Path>] extends [never] ? "a route that the server has" : Path;
    type Get<Path> = Response<"get", Path>;
    type Item<Path, Field extends keyof Get<Path>> = Get<Path>[Field] extends (infer Each)[] ? Each : never;

    // These are named through their routes, so they outlast a renamed class on the server.
    type Answer = Response<"post", "answers">;
    type Approval = Get<"approvals/ID">;
    type Citation = Answer["citations"][number];
    type ConnectorField = ConnectorKind["fields"][number];
    type ConnectorInfo = Get<"connectors/ID">;
    type ConnectorKind = Item<"connector-kinds", "kinds">;
    type Degradation = Answer["degraded"][number];
    type Document = Get<"documents/ID">;
    type Hit = Response<"post", "search">["hits"][number];
    type Problem = NonNullable<Run["error"]>;
    type Run = Get<"runs/ID">;
    type Session = Get<"session">;
    type Source = Citation["source"];
    type User = Item<"users", "users">;
    type Version = Document["versions"][number];
  }
}
