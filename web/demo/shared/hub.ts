// Downloads a file from huggingface.co once, and keeps it in the browser's cache.
import type { Progress } from './activity.js';
import { megabytes, reasonOf } from './format.js';

async function download(address: string, name: string, report: (progress: Progress) => void) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`it answered with status ${response.status}`);
  const total = Number(response.headers.get('content-length'));
  let loaded = 0;
  const counting = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      output.enqueue(chunk);
      loaded += chunk.length;
      const text = `Downloading ${name}: ${megabytes(loaded)}`;
      // The length of a compressed body is less than what comes out of it.
      report(
        loaded > total
          ? { text }
          : { text: `${text} of ${megabytes(total)}`, fraction: loaded / total },
      );
    },
  });
  return new Response(response.body!.pipeThrough(counting)).blob();
}

/** `use` gets the file. A file that it refuses is not kept, since it may be a proxy's error page. */
export async function fromHub<T>(
  repository: string,
  path: string,
  report: (progress: Progress) => void,
  use: (file: Blob) => Promise<T>,
): Promise<T> {
  const address = `https://huggingface.co/${repository}/resolve/main/${path}`;
  // A private window, or a page without HTTPS, may have no cache.
  const cache = await globalThis.caches?.open('nd4wasm-models').catch(() => undefined);
  const kept = await (await cache?.match(address))?.blob();
  const file =
    kept ??
    (await download(address, path.split('/').at(-1)!, report).catch((cause: unknown) => {
      const problem = `Could not download ${path} from huggingface.co (${reasonOf(cause)})`;
      throw new Error(`${problem}. Check your connection, and try again.`, { cause });
    }));
  report({ text: 'Opening the model' });
  const result = await use(file);
  // A full disk only means another download next time.
  if (!kept) await cache?.put(address, new Response(file)).catch(() => undefined);
  return result;
}
