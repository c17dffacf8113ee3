// What the API answers with, and what the page's modules hand to each other.

interface Session {
  admin: boolean;
  album_id: string | null;
  access: "read" | "write";
  originals: boolean;
  temporal_ui: string | null;
  temporal_namespace: string;
}

interface Album {
  id: string;
  name: string;
  external_id: string | null;
  timezone: string;
  recognition: boolean;
  movies: string;
  photobooks: boolean;
  language: string;
}

interface Page<T> {
  items: T[];
  next: string | null;
  /** Only of a search by words. */
  unsearched?: number;
}

interface Finding {
  box: [x: number, y: number, width: number, height: number];
  score: number;
  at: number | null;
}

interface Face extends Finding {
  person: string | null;
  eyes_open: number;
  smile: number;
  sharpness: number;
  turn: number;
  age_months: number | null;
}

interface Pose extends Finding {
  keypoints: [x: number, y: number, score: number][];
}

interface Subject extends Finding {
  label: string;
}

interface Quality {
  score: number;
  sharpness: number;
  exposure: number;
  eyes_open: number | null;
  smiles: number | null;
  framing: number | null;
}

interface Captured {
  local: string;
  offset: string;
  source: string;
  precision: "second" | "hours" | "guess" | "day" | "month" | "year";
}

interface PlaceName {
  town: string;
  region: string | null;
  country: string;
}

/** Null takes an earlier one back. */
interface Correction {
  time?: string | null;
  shift_hours?: number;
  request_id?: string;
  place?: string | null;
}

/** The API's `Record`, a name that TypeScript has taken. */
interface Medium {
  id: string;
  file: string;
  status: "pending" | "analyzed" | "rejected" | "failed";
  error: { code: string; message: string } | null;
  pipeline: string;
  kind: "photo" | "video" | null;
  width: number | null;
  height: number | null;
  duration: number | null;
  captured: Captured | null;
  location: { lat: number; lon: number } | null;
  place: PlaceName | null;
  camera: string | null;
  damaged: boolean;
  missing: boolean;
  live: boolean;
  uploads: { id: string }[];
  faces: Face[];
  drawn_faces: { box: Finding["box"]; person: string }[];
  poses: Pose[];
  subjects: Subject[];
  scenes: { label: string; score: number }[];
  quality: Quality | null;
  best_second: number | null;
  burst: { id: string; best: boolean; pinned: boolean; size: number; hidden: number } | null;
  /** Only from a search by words. */
  matched_at?: number;
  outputs: Record<string, unknown>;
  favorite: boolean;
  hidden: boolean;
}

interface FacePlace {
  medium_id: string;
  face: number;
}

interface Person {
  id: string;
  name: string | null;
  birth_date: string | null;
  hidden: boolean;
  media_count: number;
  hidden_count: number;
  cover: FacePlace | null;
}

interface Question {
  kind: "face" | "confirm" | "merge" | "pair";
  faces: [FacePlace, ...FacePlace[]];
  from: string | null;
  like: [FacePlace, ...FacePlace[]];
  person: string | null;
}

type Says = { is: string } | { is_not: string } | { forget: string } | { unlike: FacePlace };
type Answer = { faces: FacePlace[] } & Says;

interface Appearances {
  groups: number[][];
  samples: number[];
}

interface Work {
  analysing: number;
  regrouping: boolean;
}

interface AlbumKey {
  id: string;
  name: string | null;
  access: "read" | "write";
  originals: boolean;
  created_at: string;
}

interface Facet {
  value: string;
  count: number;
}

interface Facets {
  total: number;
  months: Facet[];
  scenes: Facet[];
  subjects: Facet[];
  labels: Facet[];
  places: Facet[];
}

type Reason =
  | "user"
  | "fair_share"
  | "spread"
  | "favorite"
  | "named_person"
  | "smile"
  | "quality"
  | "best_of_burst"
  | "video";

/** A one-second movie or a photobook. */
interface Keepsake {
  id: string;
  kind: "movie" | "photobook";
  period: string;
  title: string | null;
  shape: "landscape" | "portrait";
  music: boolean;
  state: "pending" | "ready" | "failed";
  error: { code: string; message: string } | null;
  revision: number;
  items: { medium_id: string; reasons: Reason[] }[];
  dropped: string[];
  file: { revision: number; size: number } | null;
}

interface Percentiles {
  count: number;
  p50: number | null;
  p95: number | null;
  p99: number | null;
}

type Health = Record<string, "up" | "down">;

interface Shift {
  measure: string;
  distance: number;
  threshold: number;
  alert: string | null;
  buckets: { label: string; share: number; reference_share: number }[];
}

interface Drift {
  pipeline: string;
  day: string;
  photos: number;
  reference_photos: number;
  shifts: Shift[];
}

interface CostLine {
  pipeline: string;
  step: string;
  part_of_million: number;
  per_million: number;
  workers: number;
  storage: number;
  temporal: number;
  per_month: number;
}

interface Cost {
  prices: Record<string, number>;
  media: number;
  per_million: number | null;
  per_month: number;
  lines: CostLine[];
}

interface AlbumBacklog {
  album_id: string;
  name: string;
  external_id: string | null;
  paused: boolean;
  count: number;
  oldest_seconds: number | null;
}

interface SystemStatus {
  latency: Percentiles;
  latency_by_priority: Record<string, Percentiles>;
  error_rate: number;
  media: Record<string, number>;
  oldest_unfinished_seconds: number | null;
  backlog: { unfinished: Record<string, { count: number }>; parked: number; albums: AlbumBacklog[] };
  webhook: { enabled: boolean; backlog: number; oldest_seconds: number | null; delivered: number; failed: number };
  queues: { name: string; now: { backlog: number; oldest_seconds: number; workers: number } | null; wait: Percentiles }[];
  steps: { name: string; per_second: number; errors: number; time: Percentiles }[];
  batch_sizes: Record<string, number>;
  dependencies: { name: string; state: "up" | "down"; errors: number; time: Percentiles }[];
  postgres: { connections: number; max_connections: number; size_bytes: number; table_bytes: number };
  drift: Drift[];
  cost: Cost;
}

/** Five minutes. */
interface HistoryPoint {
  at: string;
  media_per_second: number;
  error_rate: number;
  latency: Percentiles;
  wait_p95: Record<string, number>;
  step_p95: Record<string, number>;
  call_p95: Record<string, number>;
}

interface StatusHistory {
  points: HistoryPoint[];
  drift: Drift[];
}

type Query = Record<string, string>;

interface Route {
  album: string;
  section: string;
  id: string;
  query: Query;
}

interface Whereabouts {
  session: Session;
  /** The status may be shown before there is any. */
  album: Album | undefined;
  route: Route;
}

/** One stay at one address within an album. */
interface Visit extends Whereabouts {
  album: Album;
  api: import("./assets/common/album-api.js").AlbumApi;
  /** Aborted when the user goes elsewhere. */
  signal: AbortSignal;
}

interface View {
  title: string;
  root: HTMLElement;
  /** Called once `root` is in the document. */
  shown?: () => void;
}

/** What the parts of a medium's page are drawn from. */
interface Showing {
  /** Only of a video. */
  appearances: Appearances | null;
  visit: Visit;
  medium: Medium;
  /** Those whose faces are in the medium, by id. */
  people: Map<string, Person>;
  /** Draws the page anew from a changed record. */
  update: (medium: Medium) => Promise<void>;
}

/** What the parts of the status page are drawn from. */
interface StatusReport {
  status: SystemStatus;
  history: StatusHistory;
  /** The time span that the user chose. */
  minutes: number;
}

/** Gives the unit that suits an amount, with its size in the unit that the API uses. */
type Quantity = (amount: number) => { name: string; size: number };

interface Series {
  name: string;
  /** One for each of the plot's places, and null where there is no data. */
  values: (number | null)[];
  /** Drawn in grey, as what the others are held against. */
  reference?: boolean;
}

interface Plot {
  title: string;
  quantity: Quantity;
  /** The names of the times, buckets or rows. */
  places: string[];
  series: Series[];
  /** For series that lie powers of ten apart. */
  logarithmic?: boolean;
}

/** As much of OpenAPI as the reference shows. */
interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: string[];
  items?: Schema;
  allOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
}

interface Message {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

interface Operation {
  summary?: string;
  description?: string;
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Message;
  responses: Record<string, Message>;
}

interface ApiDocument {
  paths: Record<string, Record<string, Operation>>;
  webhooks: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}
