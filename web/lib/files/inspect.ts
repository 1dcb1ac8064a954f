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

/** FileKind, in src/import/file_kind.h. */
const KINDS = { dl4j: 4, nd4jArray: 5 };

/** Fails, naming the right reader, if the file is recognisably of another kind. */
export const refuseOtherKinds = (file: Uint8Array, expected: keyof typeof KINDS): void =>
  inspect(file, (handle) => native().refuseOtherKinds(handle, KINDS[expected]));

/** Likewise, if it is a model or one of ND4J's files. */
export const refuseModels = (file: Uint8Array): void =>
  inspect(file, (handle) => native().refuseModels(handle));
