// Builds the files that the gateway serves. With --check, writes nothing and fails on a stale one.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const STATIC = "../services/gateway/bookside_gateway/static";
const PARTS = {
  chat: "src/chat/chat.ts",
  access: "src/parts/access.ts",
  feedback: "src/parts/feedback.ts",
  practice: "src/practice/practice.ts",
  reveal: "src/parts/reveal.ts",
  rich: "src/parts/rich.ts",
};
// In gzipped bytes.
const BUDGETS = [
  ["A page view", 5_000, ["widget.js"]],
  ["Opening it and asking", 15_000, ["widget.js", "widget-chat.js"]],
];

process.chdir(fileURLToPath(new URL(".", import.meta.url)));

/** A script that imports a style sheet gets it as minified text. */
const stylesAsText = {
  name: "styles as text",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.css$/ }, async ({ path }) => ({
      contents: (await bundle(path, { plugins: [] })).trim(),
      loader: "text",
    })),
};

async function bundle(entry, options) {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    charset: "utf8",
    write: false,
    target: ["chrome111", "firefox113", "safari16.4"],
    absWorkingDir: process.cwd(),
    plugins: [stylesAsText],
    ...options,
  });
  return outputFiles[0].text;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const built = {};
for (const [name, entry] of Object.entries(PARTS))
  built[`widget-${name}.js`] = await bundle(entry, { format: "esm" });
const hash = createHash("sha256").update(Object.values(built).join()).digest("hex").slice(0, 6);
const define = { BUILD: JSON.stringify(hash) };
built["widget.js"] = await bundle("src/index.ts", { define });
built["page.js"] = await bundle("page/page.ts", { define });
built["page.css"] = await bundle("page/page.css", { plugins: [] });
built["page.html"] = readFileSync("page/page.html", "utf8");

const gzipped = (name) => gzipSync(built[name], { level: 9 }).length;
for (const [what, allowed, names] of BUDGETS) {
  const size = names.reduce((sum, name) => sum + gzipped(name), 0);
  const report = `${what} loads ${size} bytes gzipped, of ${allowed} allowed`;
  if (size > allowed) fail(report);
  console.log(report);
}
const later = Object.keys(PARTS).slice(1);
console.log(`When needed: ${later.map((n) => `${n} ${gzipped(`widget-${n}.js`)}`).join(", ")}`);

for (const [name, text] of Object.entries(built)) {
  const path = `${STATIC}/${name}`;
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, "utf8") !== text)
    fail(`${name} is stale: run \`npm --prefix widget run build\` and commit the result`);
}
