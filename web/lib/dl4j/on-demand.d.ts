// dist/dl4j.js, which only a page that opens an archive downloads. See scripts/lib/bundle.js.
import type * as Host from './host.js';
import type * as Parts from './parts.js';

export default function link(host: typeof Host): typeof Parts;
