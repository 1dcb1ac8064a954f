import { upload } from '../array/create.js';
import { checked, type Handle, native } from '../core/native.js';

/** Asks the module something about a file. */
export function inspect<T>(file: Uint8Array, ask: (file: Handle) => T): T {
  const handle = upload(file, 'uint8', [file.length]);
  try {
    return checked(ask(handle));
  } finally {
    native().release(handle);
  }
}
