const CUSTOMERS = [
  'Ada Okafor',
  "Seán O'Brien",
  'Zoë Müller',
  '山田 太郎',
  'Smith, Jones & Co',
  'Łucja Żak',
  'Ben Ito',
];
const CITIES = ['Lagos', 'Cork', 'Köln', '', '東京', 'São Paulo', null, 'Leeds', 'Kraków'];
// Each is shorter than the 50 characters at which phpMyAdmin cuts a cell.
const NOTES = [
  'Paid in full',
  '',
  null,
  'left | right',
  'first line\nsecond line',
  'said "urgent", twice',
  'naïve café ☕ 🚚',
  '<b>not bold</b> &amp; more',
  'C:\\orders\\new',
  '=1+1',
  '007',
];

/** 170 rows whose cells are awkward to read, in the types that `query` returns. */
export const ORDERS = Array.from({ length: 170 }, (_, index) => ({
  id: index + 1,
  customer: CUSTOMERS[index % CUSTOMERS.length],
  city: CITIES[index % CITIES.length],
  amount: index % 13 === 5 ? null : ((((index + 1) * 7919) % 100_000) / 100).toFixed(2),
  note: NOTES[index % NOTES.length],
}));

export function ordersCsv() {
  const cell = (value) => (value === null ? '' : `"${String(value).replaceAll('"', '""')}"`);
  const lines = [Object.keys(ORDERS[0]), ...ORDERS.map((order) => Object.values(order).map(cell))];
  return lines.map((cells) => `${cells.join(',')}\n`).join('');
}
