import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getCookie, setCookie } from 'hono/cookie';
import type { Endpoint } from '../../../guard/address-policy.ts';
import { listen } from '../../setup/listener.ts';
import { DELIVERY_CENTS, type Line, MAX_QUANTITY, type Order, PRODUCTS, subtotalCents } from './catalog.ts';
import { demoJob } from './demo-job.ts';
import { cartPage, checkoutPage, orderPage, productPage, productsPage } from './pages.ts';

const HOST = '127.0.0.1';
const MAX_VISITORS = 1000;
const MAX_LINES = 20;

interface Visitor {
  cart: Line[];
  lastOrder?: Order;
}

export interface DemoShop {
  endpoint: Endpoint;
  job: ReturnType<typeof demoJob>;
  close(): Promise<void>;
}

/** A small shop on its own loopback port, so that there is a real site to work on with no network and no account. */
export async function startDemoShop(): Promise<DemoShop> {
  const listener = await listen(HOST, 0);
  listener.serve(getRequestListener(createShop().fetch, { overrideGlobalObjects: false }));
  return {
    endpoint: { host: HOST, port: listener.port },
    job: demoJob(`${listener.localUrl}/`),
    close: listener.close,
  };
}

function createShop(): Hono {
  const visitors = new Map<string, Visitor>();
  let lastOrderNumber = 1000;

  function findOrCreateVisitor(c: Context): Visitor {
    const known = visitors.get(getCookie(c, 'visitor') ?? '');
    if (known) return known;
    const [oldest = ''] = visitors.keys();
    if (visitors.size >= MAX_VISITORS) visitors.delete(oldest);
    const id = crypto.randomUUID();
    const visitor: Visitor = { cart: [] };
    visitors.set(id, visitor);
    setCookie(c, 'visitor', id, { httpOnly: true, sameSite: 'Lax' });
    return visitor;
  }

  function findOrder(c: Context): Order | undefined {
    const { lastOrder } = findOrCreateVisitor(c);
    return lastOrder?.number === Number(c.req.param('number')) ? lastOrder : undefined;
  }

  const shop = new Hono();
  shop.use(bodyLimit({ maxSize: 4096 }));
  shop.get('/', (c) => {
    const search = c.req.query('q')?.trim() ?? '';
    const stems = search
      .toLowerCase()
      .split(/\s+/)
      .map((word) => word.replace(/s$/, ''));
    const found = PRODUCTS.filter(({ name }) => stems.every((stem) => name.toLowerCase().includes(stem)));
    return c.html(productsPage(found, search));
  });
  shop.get('/products/:id', (c) => {
    const product = PRODUCTS.find(({ id }) => id === c.req.param('id'));
    return product ? c.html(productPage(product)) : c.notFound();
  });
  shop.get('/cart', (c) => c.html(cartPage(findOrCreateVisitor(c).cart)));
  shop.post('/cart', async (c) => {
    const form = await c.req.parseBody();
    const product = PRODUCTS.find(({ id }) => id === form.product);
    const quantity = Math.trunc(Number(form.quantity));
    const { cart } = findOrCreateVisitor(c);
    if (product && quantity >= 1 && quantity <= MAX_QUANTITY && cart.length < MAX_LINES)
      cart.push({ product, quantity });
    return c.redirect('/cart', 303);
  });
  shop.get('/checkout', (c) => c.html(checkoutPage()));
  shop.post('/orders', async (c) => {
    const form = await c.req.parseBody();
    const visitor = findOrCreateVisitor(c);
    const recipient = String(form.recipient ?? '').trim();
    if (visitor.cart.length === 0) return c.html(checkoutPage('Your cart is empty.'), 422);
    if (!recipient) return c.html(checkoutPage('Say where to deliver.'), 422);
    const delivery = form.delivery === 'Express' ? 'Express' : 'Standard';
    visitor.lastOrder = { number: ++lastOrderNumber, recipient, delivery, lines: visitor.cart.splice(0) };
    return c.redirect(`/orders/${lastOrderNumber}`, 303);
  });
  shop.get('/orders/:number', (c) => {
    const order = findOrder(c);
    return order ? c.html(orderPage(order)) : c.notFound();
  });
  shop.get('/orders/:number/invoice.csv', (c) => {
    const order = findOrder(c);
    if (!order) return c.notFound();
    const disposition = `attachment; filename="invoice-${order.number}.csv"`;
    return c.body(formatInvoice(order), 200, { 'Content-Type': 'text/csv', 'Content-Disposition': disposition });
  });
  return shop;
}

/** The file holds only the shop's own text, so nothing needs quoting. */
function formatInvoice({ lines, delivery }: Order): string {
  const rows = [
    ['item', 'quantity', 'amount'],
    ...lines.map((line) => [line.product.name, line.quantity, (subtotalCents([line]) / 100).toFixed(2)]),
    [`${delivery} delivery`, 1, (DELIVERY_CENTS[delivery] / 100).toFixed(2)],
  ];
  return rows.map((row) => `${row.join(',')}\r\n`).join('');
}
