/** A hash of the parts, so that a new script never gets an old part from a cache. */
declare const BUILD: string;

declare module "*.css" {
  const minified: string;
  export default minified;
}
