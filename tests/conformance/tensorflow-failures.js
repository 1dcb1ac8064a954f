/** The cases of ND4J's suite that do not pass, each with its reason. This list may only shrink. */
export const TENSORFLOW_FAILURES = {};
