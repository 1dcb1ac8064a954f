// Numbers and errors as the pages print them.

export const rounded = (value: number, digits = 3): string =>
  value.toLocaleString('en', { maximumSignificantDigits: digits });

export const percent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`;

export function duration(ms: number): string {
  if (ms < 0.05) return '< 0.1 ms';
  return ms < 1000 ? `${rounded(Number(ms.toFixed(1)))} ms` : `${rounded(ms / 1000)} s`;
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

export const reasonOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

export const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;
