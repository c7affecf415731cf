import { once } from 'node:events';
import { createServer } from 'node:http';

/** Each page paints the time in this many black or white cells, which the viewer reads back from its picture. */
export const STAMP = { bits: 24, cellPx: 16 };
export const PAGE_FPS = 15;

export const WORDS =
  'order invoice parcel customer warehouse refund the of a delivered within days total price and to'.split(' ');

function prose(length) {
  let seed = 6;
  const word = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return WORDS[seed % WORDS.length];
  };
  return Array.from({ length }, () => `<p>${Array.from({ length: 120 }, word).join(' ')}.</p>`).join('');
}

const MOTIONS = {
  scrolling: 'scrollTo(0, (step * 24) % 20000)',
  typing: "field.value = (step % 120 ? field.value : '') + 'a quick note '[step % 13]",
  still: 'clearInterval(timer)',
};

function page(motion) {
  const { bits, cellPx } = STAMP;
  return `<!doctype html><title>Text</title><body style="font: 16px/1.4 sans-serif; margin: 32px">
    <canvas id="stamp" width="${bits * cellPx}" height="${cellPx}" style="position: fixed; left: 0; top: 0"></canvas>
    <input id="field" style="width: 100%; font: inherit">${prose(300)}<script>
    const context = stamp.getContext('2d');
    let step = 0;
    const timer = setInterval(() => {
      step++;
      ${motion};
      const now = Date.now() % 2 ** ${bits};
      for (let bit = 0; bit < ${bits}; bit++) {
        context.fillStyle = (now >> bit) & 1 ? '#fff' : '#000';
        context.fillRect(bit * ${cellPx}, 0, ${cellPx}, ${cellPx});
      }
    }, ${Math.ceil(1000 / PAGE_FPS)});
  </script>`;
}

export async function serveMovingPages() {
  const server = createServer((request, response) => {
    const motion = MOTIONS[request.url.slice(1)];
    response.setHeader('content-type', 'text/html; charset=utf-8');
    response.end(motion ? page(motion) : '<!doctype html><title>Viewer</title><body>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `127.0.0.1:${server.address().port}`;
  return {
    endpoint,
    urlOf: (name) => `http://${endpoint}/${name}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
