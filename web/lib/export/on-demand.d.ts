// dist/export.js, which only a page that exports a model downloads. The build makes it from parts.ts,
// as a function of what those files import from host.ts. So each export has module state of its own.
import type * as Host from './host.js';
import type * as Parts from './parts.js';

export default function link(host: typeof Host): typeof Parts;
