// What the page's modules hand to each other. The API's own types are in `Api`.

/** A record. That of a search also says which second matched. */
type Medium = Api.Found;
type Finding = Api.SeenFace | Api.Pose | Api.Subject;
type Page<T> = Omit<Api.SearchPage, "items"> & { items: T[] };
type Cursor = Api.SearchPage["next"];
/** Null takes an earlier one back. */
type Correction = Omit<Api.CorrectMedia, "media">;
type Says = Omit<Api.GivenAnswer, "faces">;
/** Who a face is. Someone new has no id yet. */
type Choice = { id: string | null; name?: string | null };
/** To a question of the review: yes, no, or who it is instead. */
type Reply = boolean | Choice;

type Query = Record<string, string>;

interface Route {
  album: string;
  section: string;
  id: string;
  query: Query;
}

interface Whereabouts {
  session: Api.Session;
  /** The status may be shown before there is any. */
  album: Api.Album | undefined;
  route: Route;
}

/** One stay at one address within an album. */
interface Visit extends Whereabouts {
  album: Api.Album;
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
  appearances: Api.Appearances | null;
  visit: Visit;
  medium: Medium;
  /** Those whose faces are in the medium, by id. */
  people: Map<string, Api.Person>;
  /** Draws the page anew from a changed record. */
  update: (medium: Medium) => Promise<void>;
}

/** What the parts of the status page are drawn from. */
interface StatusReport {
  status: Api.SystemStatus;
  history: Api.History;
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

/** From swagger-ui-bundle.js. */
declare function SwaggerUIBundle(settings: object): void;

/** The syntax tree of a Fluent file, as far as the page's files use it. */
declare namespace Fluent {
  type Resource = { body: { id: { name: string }; value: Pattern }[] };
  type Variable = { id: { name: string } };
  type Selection = { selector: Variable; variants: { key: { name?: string; value: string }; value: Pattern; default: boolean }[] };
  type Pattern = { elements: ({ type: "TextElement"; value: string } | { type: "Placeable"; expression: Variable | Selection })[] };
}
