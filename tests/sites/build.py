"""Building a site with its real generator. Each function returns the folder of built HTML."""

import os
import subprocess
import sys

from tests.programs import need, need_node_modules

# The site's own config, with settings that shorten a build and leave its addresses alone. The theme
# links to a home page, which small sites lack.
FAST_CONFIG = """
import given from "./{name}";
export default async () => {{
  const config = typeof given === "function" ? await given() : await given;
  const v4 = {{ removeLegacyPostBuildHeadAttribute: true }};
  const faster = {{ swcJsLoader: true, rspackBundler: true, mdxCrossCompilerCache: true }};
  return {{ ...config, onBrokenLinks: "log", future: {{ v4, faster }} }};
}};
"""


def build_docusaurus(site_dir):
    """Writes into `site_dir`, so give it a copy."""
    node = need("node")
    installed = need_node_modules("tests/sites")
    # A folder of links, so that builds that run side by side share no cache.
    modules = site_dir / "node_modules"
    modules.mkdir(exist_ok=True)
    for package in installed.iterdir():
        if not package.name.startswith(".") and not (modules / package.name).exists():
            (modules / package.name).symlink_to(package)
    if not (site_dir / "package.json").exists():
        (site_dir / "package.json").write_text("{}")
    config = next(site_dir.glob("docusaurus.config.*"))
    (site_dir / "fast.config.js").write_text(FAST_CONFIG.format(name=config.name))
    docusaurus = installed / "@docusaurus/core/bin/docusaurus.mjs"
    _run(site_dir, node, docusaurus, "build", "--no-minify", "--config", "fast.config.js")
    return site_dir / "build"


def build_mkdocs(site_dir):
    _run(site_dir, sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", "site")
    return site_dir / "site"


def build_mdbook(site_dir):
    _run(site_dir, need("mdbook"), "build", "--dest-dir", "book")
    return site_dir / "book"


def _run(site_dir, *command):
    environment = os.environ | {"NO_UPDATE_NOTIFIER": "1"}
    done = subprocess.run(command, cwd=site_dir, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
