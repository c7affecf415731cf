import { once } from 'node:events';
import { createServer } from 'node:http';

/** A JPEG of a blank screen is smaller than this, and one of the shop page is larger. */
export const DRAWN_FRAME_BYTES = 15_000;

function shop() {
  const products = Array.from(
    { length: 12 },
    (_, n) => `<li><a href="/shop?item=${n}">Product ${n}</a> is made to last, and ships within ${n + 2} days.</li>`,
  );
  return `<title>Shop</title><h1>Shop</h1><label>Search <input></label>
    <button onclick="count.textContent = 'Clicked ' + ++window.clicks + ' times'">Add</button>
    <p id="count">Clicked 0 times</p><ul>${products.join('')}</ul><script>window.clicks = 0</script>`;
}

function table(length) {
  const rows = Array.from(
    { length },
    (_, n) =>
      `<tr><td>Order ${n}<td><a href="/shop?order=${n}">Customer ${n}</a><td>${n % 97}.50<td><button>Edit</button>`,
  );
  return `<title>Orders</title><h1>Orders</h1><table>${rows.join('')}</table>`;
}

export async function servePages() {
  const server = createServer((request, response) => {
    const rows = Number(/^\/rows\/(\d+)$/.exec(request.url)?.[1]);
    response.setHeader('content-type', 'text/html; charset=utf-8');
    response.end(`<!doctype html>${rows ? table(rows) : shop()}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `127.0.0.1:${server.address().port}`;
  return {
    endpoint,
    shop: `http://${endpoint}/shop`,
    rows: (count) => `http://${endpoint}/rows/${count}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
