/** Where a source is on the site. */
import type { Source } from "../reply";

/**
 * The folder that the book is hosted in, if it was indexed without it: one that holds this page,
 * and under which this page links to the source.
 */
export function folderOf({ url }: Source) {
  const path = url.split("#")[0]!;
  const folders = [...document.links].flatMap(({ pathname, origin }) =>
    origin == location.origin && pathname.endsWith(path) ? pathname.slice(0, -path.length) : [],
  );
  const holding = folders.filter((folder) => location.pathname.startsWith(`${folder}/`));
  return path == "/" || holding.includes("") ? "" : (holding[0] ?? "");
}

/** With a text fragment, for a link that is copied, or opened in another tab or on another site. */
export function addressOf(source: Source, site?: string) {
  const { href, hash, protocol } = new URL(
    (site ? "" : folderOf(source)) + source.url,
    site || location.href,
  );
  if (!protocol.startsWith("http")) return "#";
  const sentence = source.text.trim().replace(/\s+/g, " ");
  if (!sentence || isFile(source)) return href;
  return `${href}${hash ? "" : "#"}:~:text=${encodeURIComponent(sentence).replaceAll("-", "%2D")}`;
}

export const isPdf = ({ url }: Source) => /\.pdf(#|$)/i.test(url);

/** The browser opens it in a viewer or a player of its own. */
export const isFile = (source: Source) => isPdf(source) || !!playerOf(source);

export const playerOf = ({ url }: Source) =>
  /\.(mp3|m4a|og[ag]|wav)#t=/i.test(url)
    ? "audio"
    : /\.(mp4|m4v|webm|ogv)#t=/i.test(url) && "video";

/** The front page's address keeps the place, so that a reload, Back and a shared link find it. */
export const onFrontPage = (url: string) => `#${encodeURIComponent(url).replaceAll("%2F", "/")}`;
