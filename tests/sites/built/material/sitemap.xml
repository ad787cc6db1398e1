<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
    <url>
         <loc>https://kiln.test/book/</loc>
         <lastmod>2026-12-26</lastmod>
    </url>
    <url>
         <loc>https://kiln.test/book/firing/</loc>
         <lastmod>2026-12-26</lastmod>
    </url>
    <url>
         <loc>https://kiln.test/book/wet/</loc>
         <lastmod>2026-12-26</lastmod>
    </url>
</urlset>