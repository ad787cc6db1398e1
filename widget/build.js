// Builds the files that the gateway serves. With --check, writes nothing and fails on a stale one.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const MAX_GZIPPED_BYTES = 10_000;
const STATIC = "../services/gateway/bookside_gateway/static";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));

function bundle(entry, define) {
  const target = ["chrome111", "firefox113", "safari16.4"];
  const options = { entryPoints: [entry], bundle: true, minify: true, write: false };
  return buildSync({ ...options, target, define, absWorkingDir: process.cwd() }).outputFiles[0]
    .text;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const built = {
  "widget.js": bundle("src/index.ts", { STYLES: JSON.stringify(bundle("src/widget.css").trim()) }),
  "page.js": bundle("page/page.ts"),
  "page.css": bundle("page/page.css"),
  "page.html": readFileSync("page/page.html", "utf8"),
};

const size = gzipSync(built["widget.js"], { level: 9 }).length;
const report = `widget.js is ${size} bytes gzipped, of ${MAX_GZIPPED_BYTES} allowed`;
if (size > MAX_GZIPPED_BYTES) fail(report);
console.log(report);

for (const [name, text] of Object.entries(built)) {
  const path = `${STATIC}/${name}`;
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, "utf8") !== text)
    fail(`${name} is stale: run \`npm --prefix widget run build\` and commit the result`);
}
