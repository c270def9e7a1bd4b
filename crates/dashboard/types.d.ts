// The shapes that the JSDoc comments name. Those of the API are generated from its OpenAPI description.

type Child = Node | string | false | null | undefined | Child[];
type Params = Record<string, string | number | boolean | null | undefined>;

/** What a page is given. Its `signal` is aborted when the page is left. */
interface View {
  query: URLSearchParams;
  signal: AbortSignal;
  /** With a follower, a change of the query is told to the page, and does not rebuild it. */
  follow(follower: (query: URLSearchParams) => void): void;
}

interface Page<T> {
  items: T[];
  next_cursor: string | null;
}

type Schemas = import("./client/api").components["schemas"];
type Problem = Omit<Schemas["Problem"], "title">;
type Link = Schemas["Link"];
type Rule = Schemas["RuleFields"];
type LinkEvent = Schemas["LinkEvent"];
type Domain = Schemas["Domain"];
type Key = Schemas["Key"];
type Account = Schemas["Account"];
type Member = Schemas["Member"];
type Role = Schemas["Role"];
type Invitation = Schemas["Invitation"];
type AuditEntry = Schemas["AuditEntry"];
type Point = Schemas["Point"];
type Stats = Schemas["Stats"];
type LinkTotal = Schemas["TopLink"];
type Miss = Schemas["Miss"];
type ImportRow = Schemas["ImportRow"] & { original?: { headings: string[]; cells: string[] } };
type ImportReport = Omit<Schemas["ImportReport"], "problems"> & { problems: ImportRow[] };
type Money = Schemas["Money"];
type Webhook = Schemas["Webhook"];
type Delivery = Schemas["Delivery"];
type SharedReport = Schemas["SharedReport"];
