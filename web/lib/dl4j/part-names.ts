// The files of an archive.
export const CONFIGURATION = 'configuration.json';
export const COEFFICIENTS = 'coefficients.bin';
export const NORMALIZER = 'normalizer.bin';
