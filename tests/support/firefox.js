// A headless Firefox. Playwright cannot drive a stock one, so the page posts what it finds.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findOnPath } from '../../scripts/lib/process.js';
import { needsBrowser, serve } from './chromium.js';

const executable = process.env.FIREFOX ?? ['firefox-esr', 'firefox'].map(findOnPath).find(Boolean);

export const needsFirefox = () => needsBrowser('firefox', executable);

/** Keeps Firefox's own requests off the network, by making the test's server their proxy. */
function preferences(port) {
  const settings = {
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.proxy.type': 1,
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': port,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': port,
  };
  const lines = Object.entries(settings).map((pair) => JSON.stringify(pair).slice(1, -1));
  return lines.map((line) => `user_pref(${line});\n`).join('');
}

/** Opens a page of the folder, under a strict policy, and gives the text it posts to /results. */
export async function postedInFirefox(folder, { path, headers, signal }) {
  const server = await serve(folder, headers);
  const { port } = server.address();
  const profile = mkdtempSync(join(tmpdir(), 'nd4wasm-firefox-'));
  writeFileSync(join(profile, 'user.js'), preferences(port));
  const args = ['--headless', '--no-remote', '--profile', profile];
  const firefox = spawn(executable, [...args, `http://127.0.0.1:${port}${path}`], {
    stdio: 'ignore',
  });
  const ended = once(firefox, 'exit');
  try {
    const quit = ended.then(([code]) => Promise.reject(new Error(`Firefox ended with ${code}`)));
    const [text] = await Promise.race([once(server, 'results', { signal }), quit]);
    return text;
  } finally {
    firefox.kill();
    await ended;
    server.close();
    rmSync(profile, { recursive: true, maxRetries: 5 });
  }
}
