// A headless Chromium, and a local server of one folder for it.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { findOnPath } from '../../scripts/lib/process.js';

const executablePath =
  process.env.CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome'].map(findOnPath).find(Boolean);

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };
const STRICT_POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";

/** Options for `describe`: it skips without a browser, unless ND4WASM_REQUIRE_BROWSER is set. */
export function needsChromium() {
  if (executablePath) return {};
  const missing = 'chromium is not on the PATH or in $CHROMIUM';
  if (process.env.ND4WASM_REQUIRE_BROWSER) throw new Error(missing);
  return { skip: missing };
}

async function serve(folder) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    const body = await readFile(join(folder, pathname)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      'content-type': TYPES[extname(pathname)] ?? 'application/octet-stream',
      'content-security-policy': STRICT_POLICY,
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return server;
}

/** Opens the folder's index.html under a strict Content Security Policy, for `use(page)`. */
export async function withPage(folder, use) {
  const server = await serve(folder);
  let browser;
  try {
    browser = await chromium.launch({ executablePath });
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
    return await use(page);
  } finally {
    await browser?.close();
    server.close();
  }
}
