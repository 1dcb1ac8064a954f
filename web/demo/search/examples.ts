/** Messages to a shop, some with a label to start from. */
export const EXAMPLES: [sentence: string, label?: string][] = [
  ['I was charged twice this month.', 'billing'],
  ['Can I get a copy of my invoice?', 'billing'],
  ['Why did the price go up?', 'billing'],
  ['The refund has not reached my card.'],
  ['The discount code took nothing off.'],
  ['My parcel has not arrived.', 'delivery'],
  ['Can you ship to another address?', 'delivery'],
  ['The tracking number shows nothing.', 'delivery'],
  ['The courier left the box in the rain.'],
  ['It has been stuck at the depot for a week.'],
  ['I forgot my password.', 'account'],
  ['Please delete my profile.', 'account'],
  ['How do I change my email address?', 'account'],
  ['Someone else has logged in as me.'],
  ['I am locked out after three tries.'],
];
