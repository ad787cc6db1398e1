// Bookside reads `url`, `baseUrl` and the docs options from here without running the file,
// so they are literal values.
module.exports = {
  title: 'A Robotics Primer',
  tagline: 'Software, sensing and control for a first robot',
  url: 'https://primer.example.org',
  baseUrl: '/',
  presets: [['classic', {docs: {routeBasePath: 'docs'}, blog: false}]],
  themeConfig: {
    navbar: {title: 'A Robotics Primer'},
  },
};
