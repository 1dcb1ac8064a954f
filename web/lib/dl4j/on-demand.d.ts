// dist/dl4j.js, which only a page that opens an archive downloads. The build makes it from parts.ts,
// as a function of what those files import from host.ts.
import type * as Host from './host.js';
import type * as Parts from './parts.js';

export default function link(host: typeof Host): typeof Parts;
