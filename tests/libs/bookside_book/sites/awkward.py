"""Sites with the names and headings that addresses go wrong on.

Each `@@` becomes a word that is unique in the site, so that a test can tell that a link leads to
the very section and not merely to one that exists.
"""

HEADINGS = """
# Setup
@@

## Setup
@@

## Setup
@@

## Setup 1
@@

## I/O over [CAN](https://example.org/can)
@@

## A & B -- the `ros2 run` *way*!
@@

## Café déjà vu, 2ⁿ and x²
@@

## 传感器
@@

## हिन्दी पाठ
@@

## 🚀 Launch  day ⚠️
@@

## snake_case and __bold__ C++ v1.2
@@

## It's "quoted" &amp; escaped\\: 100%
@@

## Chosen {#my_own-Id}
@@

## Chosen
@@

Underlined
----------
@@

> ## Quoted
> in a quotation

## Quoted
@@

```sh
## Fenced
```

## Fenced
@@

<h2>Raw</h2>

## Raw
@@

## With <em>a tag</em>
@@

## Logo ![alt text](https://example.org/logo.png)
@@

###### Deep ##
@@

# Second title
@@

## Under it
@@
"""

DOCUSAURUS = {
    "docusaurus.config.ts": """
        import type {Config} from '@docusaurus/types';
        const config: Config = {
          title: 'Robots', url: 'https://example.org', baseUrl: '/book/',
          presets: [['classic', {blog: false, docs: {
            routeBasePath: 'learn', versions: {'0.9': {path: 'old'}},
          }}]],
          plugins: [['@docusaurus/plugin-content-docs', {
            id: 'api', path: 'reference', routeBasePath: '/', numberPrefixParser: false,
          }]],
        } satisfies Config;
        export default config;
        """,
    "versions.json": '["2.0", "1.0", "0.9"]',
    "versioned_docs/version-2.0/port.md": "# Port\n@@",
    "versioned_docs/version-1.0/port.md": "# Port\n@@",
    "versioned_docs/version-0.9/index.md": "# Port\n@@",
    "reference/01-calls.md": "@@",
    "reference/index.md": "@@",
    "docs/headings.md": HEADINGS,
    "docs/02-sensing/01-lidar.md": "@@",
    "docs/02-sensing/README.md": "@@",
    "docs/02-sensing/3 . spaced name.md": "@@",
    "docs/02-sensing/renamed.md": "---\nid: other\n---\n@@",
    "docs/02-sensing/relative.md": "---\nslug: ../up/there\n---\n@@",
    "docs/02-sensing/04-kept.md": "---\nparse_number_prefixes: false\n---\n@@",
    "docs/gait/Gait.md": "---\nid: ignored\n---\n@@",
    "docs/03-arm/arm.md": "@@",
    "docs/04-leg/04-leg.mdx": "@@",
    "docs/intro.md": "---\nslug: /start\n---\n@@",
    "docs/2021-11-notes.md": "@@",
    "docs/7.0-release.md": "@@",
    "docs/01-2fa.md": "@@",
    "docs/42.md": "@@",
    "docs/équipe.md": "@@",
    "docs/plain.md": "---\nmdx: {format: md}\n---\n## By comment <!-- #kept -->\n@@ {x} <T>",
    "docs/draft.md": "---\ndraft: true\n---\nunpublished",
    "docs/_notes/hidden.md": "unpublished",
    "docs/_shared.mdx": "## From a partial\n@@",
    "docs/jsx.mdx": """
        import Tabs from '@theme/Tabs';
        import TabItem from '@theme/TabItem';
        import Shared from './_shared.mdx';

        export const Badge = ({text}) => <sup title={text} />;

        ## By comment {/* #commented */}
        @@

        ## By HTML comment <!-- #html-comment -->
        @@

        ## New <Badge text="beta" />
        @@

        <Shared />

        <Tabs>
          <TabItem value="a" label="Ubuntu">
            ### In a tab
            @@
          </TabItem>
        </Tabs>

        :::tip
        ### In a tip
        @@
        :::
        """,
}

MKDOCS = {
    "mkdocs.yml": """
        site_name: Robots
        site_url: https://example.org/book
        docs_dir: pages
        theme: material
        exclude_docs: /private/
        markdown_extensions:
          - admonition
          - attr_list
          - pymdownx.superfences
          - pymdownx.snippets
          - pymdownx.tabbed: {alternate_style: true}
          - pymdownx.emoji:
              emoji_index: !!python/name:material.extensions.emoji.twemoji
              emoji_generator: !!python/name:material.extensions.emoji.to_svg
        """,
    "pages/index.md": "# Home\n@@",
    "pages/README.md": "unpublished",
    "pages/headings.md": HEADINGS,
    "pages/02-sensing/01-lidar.md": "@@",
    "pages/02-sensing/README.md": "@@",
    "pages/gait/gait.markdown": "@@",
    "pages/_équipe notes.md": "---\nslug: /ignored\n---\n@@",
    "pages/private/a.md": "unpublished",
    "pages/templates/a.md": "unpublished",
    "pages/.hidden.md": "unpublished",
    "shared.md": "## From a snippet\n@@",
    "pages/blocks.md": """
        #Tight
        @@

        ## :material-robot: Icons :smile: here
        @@

        ## Classy {: .wide }
        @@

        ## Later
        @@

        ## Taken { #later .wide }
        @@

        !!! note
            ## In a note
            @@

        === "Ubuntu"

            ## In a tab
            @@

        --8<-- "shared.md"
        """,
}

MKDOCS_FLAT = {
    "mkdocs.yml": """
        site_name: Robots
        use_directory_urls: false
        markdown_extensions:
          fenced_code: {}
          smarty: {}
          toc:
            separator: _
            slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
        """,
    "docs/README.md": "@@",
    "docs/a/headings.md": HEADINGS,
}

MDBOOK = {
    "book.toml": '[book]\nsrc = "text"\n[output.html]\nsite-url = "/book/"',
    "text/SUMMARY.md": """
        # Summary

        [Preface](README.md)

        # Part

        - [Headings](./headings.md)
            - [Lidar](02-sensing/01-lidar.md)
            - [Sensing](02-sensing/readme.md)
        - [Spaces](my%20page.md)
        - [Accents](<é quipe.md>)
        - [Draft]()
        """,
    "text/README.md": "# Home\n@@\n\n{{#include ../shared.md}}",
    "text/headings.md": HEADINGS,
    "text/02-sensing/01-lidar.md": "@@",
    "text/02-sensing/readme.md": "@@",
    "text/my page.md": "@@",
    "text/é quipe.md": "@@",
    "text/unlisted.md": "unpublished",
    "shared.md": "## Included\n@@",
}
