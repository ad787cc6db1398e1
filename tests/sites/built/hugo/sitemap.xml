<?xml version="1.0" encoding="utf-8" standalone="yes"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"
  xmlns:xhtml="http://www.w3.org/1999/xhtml">
  <url>
    <loc>https://kiln.test/book/</loc>
  </url><url>
    <loc>https://kiln.test/book/wet/</loc>
  </url><url>
    <loc>https://kiln.test/book/firing/</loc>
  </url><url>
    <loc>https://kiln.test/book/categories/</loc>
  </url><url>
    <loc>https://kiln.test/book/tags/</loc>
  </url>
</urlset>
