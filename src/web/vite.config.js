export default {
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  // Nothing is inlined, because the site's policy allows only its own files.
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false } },
};
