import { upload } from '../array/create.js';
import { checked, native } from '../core/native.js';
import { SameDiff } from '../graph/samediff.js';
import { type FileSource, readFile } from './read.js';

/** Opens a binary GraphDef. Nodes of op types that are not supported are in `sd.unsupported`. */
export function importTensorFlow(graphDef: FileSource): Promise<SameDiff> {
  return readFile('importTensorFlow', graphDef, (bytes) => {
    const file = upload(bytes, 'uint8', [bytes.length]);
    let sd: SameDiff | undefined;
    try {
      sd = new SameDiff();
      checked(SameDiff.nativeOf(sd).importTensorFlow(file));
      return sd;
    } catch (error) {
      sd?.dispose();
      throw error;
    } finally {
      native().release(file);
    }
  });
}
