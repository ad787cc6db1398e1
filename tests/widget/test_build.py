"""The build's two gates, the order of imports, and the plugin's options."""

import graphlib
import json
import random
import re
import shutil
import subprocess

import pytest

from bookside.languages import translation
from tests.programs import need, need_node_modules
from tests.widget.reader import ROOT

STATIC = "services/gateway/bookside_gateway/static"


def node(*args):
    return subprocess.run([need("node"), *args], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("added", "complaint"),
    [
        ("", ""),
        ("console.log(1)", "widget.js is stale"),
        (f'console.log("{random.Random(0).randbytes(10_000).hex()}")', "of 5000 allowed"),
    ],
    ids=["as committed", "stale", "too large"],
)
def test_the_check_passes_only_a_fresh_small_build(tmp_path, added, complaint):
    shutil.copytree(ROOT / STATIC, tmp_path / STATIC)
    skip = shutil.ignore_patterns("node_modules")
    widget = shutil.copytree(ROOT / "widget", tmp_path / "widget", ignore=skip)
    (widget / "node_modules").symlink_to(need_node_modules("widget"))
    with (widget / "src/index.ts").open("a") as source:
        source.write(added)
    check = node(widget / "build.js", "--check")
    assert (check.returncode != 0) == bool(complaint), check.stderr
    assert complaint in check.stderr


def test_the_scripts_english_is_what_was_translated():
    source = (ROOT / "widget/src/words.ts").read_text("utf-8")
    words = re.findall(r'(?m)^  (\w+):\s+(".*"),$', source)
    assert sorted((key, json.loads(text)) for key, text in words) == sorted(
        translation("en").widget.items()
    )


def test_no_modules_import_each_other_in_a_circle_even_for_types():
    modules = [*ROOT.glob("widget/src/**/*.ts"), *ROOT.glob("widget/page/*.ts")]
    relative = re.compile(r'\b(?:from|import)\s*\(?"(\.[^"]+)(?<!\.css)"')
    imports = {
        module.resolve(): {
            (module.parent / f"{name}.ts").resolve()
            for name in relative.findall(module.read_text("utf-8"))
        }
        for module in modules
    }
    assert any(imports.values())
    # A circle raises an error that lists its files.
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(imports)


def plugin(options):
    script = """const [, file, options] = process.argv
    console.log(JSON.stringify(require(file)({}, JSON.parse(options)).injectHtmlTags()))"""
    return node("-e", script, ROOT / "widget/docusaurus/bookside.cjs", json.dumps(options))


@pytest.mark.parametrize("end", ["", "/", "/widget.js"])
def test_the_plugins_options_become_attributes(end):
    options = {"title": "T", "color": "red", "questions": ["A?", "B?"], "text": {"send": "Go"}}
    tags = json.loads(plugin(options | {"url": f"https://a.example/tutor{end}"}).stdout)
    assert tags["headTags"][0]["attributes"] == {
        "async": True,
        "src": "https://a.example/tutor/widget.js",
        "data-title": "T",
        "data-color": "red",
        "data-questions": "A?|B?",
        "data-text-send": "Go",
    }


@pytest.mark.parametrize("options", [{}, {"url": "tutor.example.org"}])
def test_the_plugin_says_when_it_lacks_an_address(options):
    assert "Error: The Bookside plugin needs the address" in plugin(options).stderr
