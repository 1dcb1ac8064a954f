export const BLUE = '#3b82f6';
export const ORANGE = '#f07a2b';
