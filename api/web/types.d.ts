// What the API answers with, and what the page's modules hand to each other.

interface Session {
  admin: boolean;
  album_id: string | null;
  access: "read" | "write";
  temporal_ui: string | null;
  temporal_namespace: string;
}

interface Album {
  id: string;
  name: string;
  timezone: string;
  recognition: boolean;
}

interface Page<T> {
  items: T[];
  next: string | null;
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
  precision: "second" | "guess" | "day";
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
  camera: string | null;
  live: boolean;
  faces: Face[];
  poses: Pose[];
  subjects: Subject[];
  scenes: { label: string; score: number }[];
  quality: Quality | null;
  best_second: number | null;
  burst: { id: string; best: boolean; pinned: boolean; size: number } | null;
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
  cover: FacePlace | null;
}

interface Facet {
  value: string;
  count: number;
}

interface Facets {
  months: Facet[];
  scenes: Facet[];
  subjects: Facet[];
}

type Query = Record<string, string>;

interface Route {
  album: string;
  section: string;
  id: string;
  query: Query;
}

/** One stay at one address. */
interface Visit {
  session: Session;
  album: Album;
  api: import("./assets/album-api.js").AlbumApi;
  route: Route;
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
  visit: Visit;
  medium: Medium;
  /** Those whose faces are in the medium, by id. */
  people: Map<string, Person>;
  /** Draws the page anew from a changed record. */
  update: (medium: Medium) => Promise<void>;
}
