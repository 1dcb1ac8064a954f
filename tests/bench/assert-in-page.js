// Stands for node:assert/strict in a page. The `assert` package reads `process` as it loads.
globalThis.process ??= { env: {} };

export default (await import('assert')).default.strict;
