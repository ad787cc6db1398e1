/** What the gateway sends the widget (rendering/reply.py). */
import type { Block } from "./blocks";

/** A place in the book. */
export interface Source {
  url: string;
  title: string;
  /** The page's title, where it is not the section's. */
  page: string;
  /** What to highlight. */
  text: string;
  /** That of its citation mark, which the sources of one section share. */
  number?: number;
}

/** A button. One of the site's own starters has only a label, which is asked as if typed. */
export interface Offer {
  label: string;
  request_type?: string;
  target?: string;
}

export interface Reply {
  blocks: Block[];
  /** Where the elements with `data-link` lead. */
  links: Source[];
  /** Where the citation marks lead. */
  sources: Source[];
  /** The sources to list below the answer. */
  listed: Source[];
  suggestions: Source[];
  offers: Offer[];
  query_id: string;
}
