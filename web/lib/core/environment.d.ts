/** Exists in Node alone. */
declare const process: object | undefined;
