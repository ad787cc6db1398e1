// Adds the Bookside widget to every page of a Docusaurus site:
//
//   plugins: [["./bookside.cjs", { url: "https://tutor.example.org" }]]
//
// The widget lives outside React, so it is never rendered on the server and stays as it is while
// the router changes pages.
module.exports = function bookside(_context, options) {
  const { url, title, color = "var(--ifm-color-primary)", theme, lang, float } = options;
  const { questions, text = {} } = options;
  if (!/^https?:\/\/|^\//.test(url ?? "")) {
    throw new Error(
      'The Bookside plugin needs the address of your gateway, as in { url: "https://tutor.example.org" }.',
    );
  }
  const data = { title, color, theme, lang, float, questions: [questions ?? []].flat().join("|") };
  for (const [word, value] of Object.entries(text)) data[`text-${word}`] = value;

  const attributes = { async: true, src: url.replace(/\/*(widget\.js)?$/, "/widget.js") };
  for (const [name, value] of Object.entries(data)) if (value) attributes[`data-${name}`] = value;

  return {
    name: "docusaurus-plugin-bookside",
    injectHtmlTags: () => ({
      headTags: [
        { tagName: "script", attributes },
        // The theme's own button would be under the widget's.
        { tagName: "style", innerHTML: "body .theme-back-to-top-button{bottom:88px;right:24px}" },
      ],
    }),
  };
};
