import { listen } from './loopback.ts';

const PAGE = `<!doctype html><title>Counter</title>
  <button onclick="count.textContent = 'Count: ' + ++window.n">Add one</button><p id="count">Count: 0</p>
  <label>Note <input oninput="echo.textContent = 'Echo: ' + this.value"></label><p id="echo"></p>
  <label>Size <select onchange="chosen.textContent = 'Chose ' + this.value"><option>S<option>L</select></label><p id="chosen"></p>
  <a href="/login">Log in</a><script>window.n = 0</script><div style="height: 3000px"></div><p>The end</p>`;

/** A page to drive, and a login: /login sets a cookie, and /me shows it. */
export function startSmallSite() {
  return listen((request, response) => {
    response.setHeader('content-type', 'text/html');
    if (request.url === '/login') response.setHeader('set-cookie', 'user=cookie-value-9; HttpOnly').end('Welcome');
    else if (request.url === '/me') response.end(`You are ${request.headers.cookie ?? 'a stranger'}`);
    else response.end(PAGE);
  });
}

export const ADD_ONE = { type: 'click', target: { role: 'button', name: 'Add one' } };
export const typeNote = (text) => ({ type: 'type', target: { role: 'textbox', name: 'Note' }, text });
