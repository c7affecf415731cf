export interface Product {
  id: string;
  name: string;
  about: string;
  cents: number;
  emoji: string;
}

export const PRODUCTS: Product[] = [
  {
    id: 'kettle',
    name: 'Gooseneck kettle',
    about: 'One litre, with a slow and steady pour.',
    cents: 4800,
    emoji: '🫖',
  },
  { id: 'mug', name: 'Stoneware mug', about: 'Holds 350 ml, and keeps it warm.', cents: 1450, emoji: '☕' },
  { id: 'travel-mug', name: 'Travel mug', about: 'Steel, with a lid that does not leak.', cents: 2200, emoji: '🥤' },
  { id: 'tea', name: 'Green tea', about: '100 g of loose leaves.', cents: 925, emoji: '🍵' },
  { id: 'honey', name: 'Wildflower honey', about: 'A jar of 340 g.', cents: 780, emoji: '🍯' },
  { id: 'biscuits', name: 'Oat biscuits', about: 'A tin of twenty.', cents: 560, emoji: '🍪' },
];

export const DELIVERY_CENTS = { Standard: 400, Express: 900 } as const;
export type Delivery = keyof typeof DELIVERY_CENTS;

export const MAX_QUANTITY = 5;

export interface Line {
  product: Product;
  quantity: number;
}

export interface Order {
  number: number;
  recipient: string;
  delivery: Delivery;
  lines: Line[];
}

export const dollars = (cents: number): string => `$${(cents / 100).toFixed(2)}`;

export function subtotalCents(lines: Line[]): number {
  return lines.reduce((sum, { product, quantity }) => sum + product.cents * quantity, 0);
}
