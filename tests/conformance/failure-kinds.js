// The ways in which a known failure may fail.

export const outOfScope = (type) => ({
  reason: `${type} is out of scope`,
  error: { name: 'NdError', code: 'unsupported', message: new RegExp(type) },
});

/** The model runs, and the message says how its values differ from the recording. */
export const differs = (reason, message) => ({
  reason,
  error: { name: 'AssertionError', message },
});
