// A headless Chromium, and a local server of one folder for it.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { chromium } from 'playwright-core';
import { findOnPath } from '../../scripts/lib/process.js';

const executablePath =
  process.env.CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome'].map(findOnPath).find(Boolean);

const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.wasm': 'application/wasm',
};

export const STRICT_POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";

/** The headers that give a page shared memory and a fine clock. */
export const ISOLATED = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

/** Options for `describe`: it skips without a browser, unless ND4WASM_REQUIRE_BROWSER is set. */
export function needsBrowser(name, executable) {
  if (executable) return {};
  const missing = `${name} is not on the PATH or in $${name.toUpperCase()}`;
  if (process.env.ND4WASM_REQUIRE_BROWSER) throw new Error(missing);
  return { skip: missing };
}

export const needsChromium = () => needsBrowser('chromium', executablePath);

/** The server emits 'results' with the text of a request to /results. */
export async function serve(folder, headers) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    if (request.url === '/results') server.emit('results', await text(request));
    const body = await readFile(join(folder, pathname)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      'content-type': TYPES[extname(pathname)] ?? 'application/octet-stream',
      'content-security-policy': STRICT_POLICY,
      ...headers,
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return server;
}

export const launchChromium = (args) => chromium.launch({ executablePath, args });

/** Opens an address for `use(page)`. */
export async function withAddress(address, use, args) {
  const browser = await launchChromium(args);
  try {
    const page = await browser.newPage();
    await page.goto(address);
    return await use(page);
  } finally {
    await browser.close();
  }
}

/** Opens a page of the folder for `use(page)`, by default under a strict Content Security Policy. */
export async function withPage(folder, use, { path = '/index.html', headers, args } = {}) {
  const server = await serve(folder, headers);
  try {
    return await withAddress(`http://127.0.0.1:${server.address().port}${path}`, use, args);
  } finally {
    server.close();
  }
}
