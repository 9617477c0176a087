import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  base: '/console/',
  cacheDir: '../.cache/vite',
  plugins: [react()],
  // The server puts a fresh nonce here for each response.
  html: { cspNonce: '__CSP_NONCE__' },
  build: {
    // The first versions with light-dark(); Vite's rewrite for older ones would not follow the theme switch.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    outDir: '../dist/console',
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
  },
  server: { proxy: { '/v1': 'http://127.0.0.1:8181' } },
});
