// The shapes that the JSDoc comments name. Those of the API follow /api/openapi.json.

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

interface Problem {
  status: number;
  code: string;
  detail: string;
  field?: string;
}

interface Link {
  id: string;
  domain: string;
  code: string;
  short_url: string;
  url: string;
  title: string | null;
  tags: string[];
  state: "active" | "scheduled" | "expired" | "spent" | "disabled";
  blocked: boolean;
  created_at: string;
  disabled: boolean;
  starts_at: string | null;
  expires_at: string | null;
  max_clicks: number | null;
  used_clicks: number | null;
  fallback_url: string | null;
  redirect_status: number;
  forward_query: boolean;
  forward_path: boolean;
  has_password: boolean;
  rules: Rule[];
  imported_clicks: number;
  etag: string;
}

interface Rule {
  name?: string;
  url: string;
  when?: Record<string, string | string[] | Record<string, string>>;
  percent?: number;
}

interface LinkEvent {
  at: string;
  by: string | null;
  action: "created" | "edited" | "deleted";
  changes: { field: string; from: unknown; to: unknown }[];
}

interface Domain {
  name: string;
  default: boolean;
  root_url: string | null;
  not_found_url: string | null;
  forward_not_found: boolean;
}

interface Key {
  id: string;
  name: string;
  key?: string;
  scopes: string[];
  domains: string[] | null;
  created_at: string;
  expires_at: string | null;
}

interface Point {
  start: string;
  clicks: number;
}

interface Stats {
  clicks: number;
  visitors: number;
  bots: number;
  imported_clicks: number;
  covers_from?: string | null;
  series: Point[];
  breakdowns: Record<string, { value: string; clicks: number }[]>;
}

interface LinkTotal {
  id: string;
  domain: string;
  code: string;
  short_url: string;
  url: string;
  title: string | null;
  clicks: number;
  imported_clicks: number;
}

interface Miss {
  domain: string;
  code: string;
  requests: number;
}

interface ImportRow {
  line: number;
  outcome: string;
  reason?: string;
  old?: string;
  code?: string;
  url?: string;
}

interface ImportReport {
  dry_run: boolean;
  format: string;
  columns: Record<string, string>;
  ignored_columns: string[];
  rows: number;
  created: number;
  existing: number;
  skipped: number;
  conflicts: number;
  rejected: number;
  new_domains: string[];
  notes: string[];
  problems: ImportRow[];
}
