import { html, raw } from 'hono/html';
import {
  DELIVERY_CENTS,
  dollars,
  type Line,
  MAX_QUANTITY,
  type Order,
  type Product,
  subtotalCents,
} from './catalog.ts';

type Html = ReturnType<typeof html>;

const STYLE = `
  body { margin: 0; font: 18px/1.5 system-ui, sans-serif; color: #2b2620; background: #faf6ef }
  header { display: flex; gap: 32px; align-items: center; padding: 16px 64px; background: #2f4a3c; color: #fff }
  header a { color: #fff; font-weight: 600; text-decoration: none }
  header form { display: flex; flex: 1; gap: 8px; justify-content: end }
  main { padding: 8px 64px }
  a { color: #2f4a3c }
  ul { display: grid; grid-template-columns: repeat(3, 1fr); gap: 20px; padding: 0; list-style: none }
  li, section { padding: 20px 28px; border-radius: 12px; background: #fff; box-shadow: 0 1px 3px #0002 }
  section { max-width: 640px }
  figure { margin: 0; font-size: 64px }
  label { display: block; margin: 12px 0 4px; font-weight: 600 }
  input, select, button { padding: 8px 14px; border: 1px solid #b9b0a2; border-radius: 8px; font: inherit }
  button { border-color: #b4541e; background: #b4541e; color: #fff }
  table { width: 100%; border-collapse: collapse }
  th, td { padding: 8px 0; border-bottom: 1px solid #e6dfd3; text-align: left }`;

function page(title: string, content: Html): Html {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <title>${title} · Demo shop</title>
      <link rel="icon" href="data:," />
      <style>${raw(STYLE)}</style>
      <header>
        <a href="/">Demo shop</a>
        <form action="/" role="search">
          <input type="search" name="q" aria-label="Search products" placeholder="Search products" />
          <button>Search</button>
        </form>
        <a href="/cart">Cart</a>
      </header>
      <main><h1>${title}</h1>${content}</main>
    </html>`;
}

function table(lines: Line[]): Html {
  const rows = lines.map(
    (line) =>
      html`<tr><td>${line.product.name}</td><td>${line.quantity}</td><td>${dollars(subtotalCents([line]))}</td></tr>`,
  );
  return html`<table><tr><th>Item</th><th>Quantity</th><th>Price</th></tr>${rows}</table>`;
}

export function productsPage(products: Product[], search: string): Html {
  const cards = products.map(
    ({ id, name, cents, emoji }) => html`<li>
      <figure aria-hidden="true">${emoji}</figure>
      <a href="/products/${id}">${name}</a>
      <div>${dollars(cents)}</div>
    </li>`,
  );
  const content = products.length > 0 ? html`<ul>${cards}</ul>` : html`<p>Nothing matches.</p>`;
  return page(search ? `Results for “${search}”` : 'Tea things', content);
}

export function productPage({ id, name, about, cents, emoji }: Product): Html {
  const quantities = Array.from({ length: MAX_QUANTITY }, (_, index) => html`<option>${index + 1}</option>`);
  return page(
    name,
    html`<section>
      <figure aria-hidden="true">${emoji}</figure>
      <p>${about}</p>
      <p>Price: ${dollars(cents)}</p>
      <form method="post" action="/cart">
        <input type="hidden" name="product" value="${id}" />
        <label for="quantity">Quantity</label>
        <select id="quantity" name="quantity">${quantities}</select>
        <button>Add to cart</button>
      </form>
    </section>`,
  );
}

export function cartPage(lines: Line[]): Html {
  if (lines.length === 0) return page('Your cart', html`<p>Your cart is empty.</p>`);
  const subtotal = dollars(subtotalCents(lines));
  return page(
    'Your cart',
    html`<section>${table(lines)}<p>Subtotal: ${subtotal}</p><p><a href="/checkout">Check out</a></p></section>`,
  );
}

export function checkoutPage(problem?: string): Html {
  const ways = Object.keys(DELIVERY_CENTS).map((way) => html`<option>${way}</option>`);
  return page(
    'Check out',
    html`<section>
      ${problem ? html`<p role="alert">${problem}</p>` : ''}
      <form method="post" action="/orders">
        <label for="recipient">Deliver to</label>
        <input id="recipient" name="recipient" maxlength="100" required />
        <label for="delivery">Delivery</label>
        <select id="delivery" name="delivery">${ways}</select>
        <p>Nothing is charged or sent: this shop is a demonstration.</p>
        <button>Place order</button>
      </form>
    </section>`,
  );
}

export function orderPage({ number, recipient, delivery, lines }: Order): Html {
  return page(
    'Order placed',
    html`<section>
      <p>Order number: ${number}</p>
      <p>${delivery} delivery to ${recipient}</p>
      ${table(lines)}
      <p>Total: ${dollars(subtotalCents(lines) + DELIVERY_CENTS[delivery])}</p>
      <p><a href="/orders/${number}/invoice.csv">Download invoice</a></p>
    </section>`,
  );
}
