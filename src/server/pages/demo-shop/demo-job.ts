import type { ServerInfo } from '../../../protocol/server-info.ts';

const TASK =
  'Order two stoneware mugs with express delivery to "Front desk". ' +
  'Download the invoice, and report the order number and the total.';

const PLAYBOOK = `name: Order from the demo shop
params:
  search: mug
  item: Stoneware mug
  quantity: '2'
  recipient: Front desk
steps:
  - { type: type, target: { role: searchbox, name: Search products }, text: '{{search}}' }
  - { type: press, keys: Enter }
  # The pauses are only there so that a person can follow.
  - { type: wait, ms: 800 }
  - { type: click, target: { role: link, name: '{{item}}' } }
  - { type: select, target: { role: combobox, name: Quantity }, values: ['{{quantity}}'] }
  - { type: wait, ms: 800 }
  - { type: click, target: { role: button, name: Add to cart } }
  - { type: expect, text: 'Subtotal:' }
  - { type: wait, ms: 800 }
  - { type: click, target: { role: link, name: Check out } }
  - { type: type, target: { role: textbox, name: Deliver to }, text: '{{recipient}}' }
  - { type: select, target: { role: combobox, name: Delivery }, values: [Express] }
  - { type: wait, ms: 800 }
  - { type: click, target: { role: button, name: Place order } }
  - { type: expect, text: Order placed }
  - { type: extract, name: orderNumber, after: 'Order number:' }
  - { type: extract, name: total, after: 'Total:' }
  - { type: click, target: { role: link, name: Download invoice } }
  - { type: wait, ms: 800 }
`;

/** One job on the shop, in words for a model and as a playbook for when there is none. */
export function demoJob(startUrl: string): NonNullable<ServerInfo['demo']> {
  return { startUrl, task: TASK, playbook: PLAYBOOK };
}
