import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const SIZE = { width: 800, height: 600 };

/** Pages draw the value under test in red, their own words in blue, and nothing else in either colour. */
const STYLE = `<style>
  body { margin: 8px; font: bold 17px monospace; color: #f00; background: #fff }
  input, textarea, select { font: inherit; color: #f00; width: 230px; caret-color: transparent; outline: 0 }
  textarea { height: 22px } ::placeholder { color: #f00 } ::marker { color: #000 } [type=password], [style*='text-security: disc'], label { color: #000 }
  h1 { color: #00f; font-size: 20px; margin: 0 0 12px } p { margin: 4px 0 } iframe { height: 75px; width: 330px; padding: 5px }
</style>`;

export const pageOf = (html) => `${STYLE}<h1>The page</h1>${html}`;

/** Every way to show a value that stays still. `frameUrls` are pages that show it too. */
export function everyPlace(value, frameUrls = []) {
  return pageOf(`<p>${value}<p>${value.slice(0, 3)}<i>${value.slice(3, 7)}</i><u>${value.slice(7)}</u>
    <p>${encodeURIComponent(value)} <p>${btoa(value)} <p style="text-transform: uppercase">${value}
    <p style="width: 70px; word-break: break-all">${value}</p>
    <input id="line"><textarea id="lines"></textarea><input id="shown" type="password" value="${value}">
    <input placeholder="${value}"><select><option>${value}</select><input type="button" value="${value}">
    <div contenteditable>${value}</div><div id="open"></div><div id="closed"></div>
    <details open><summary>${value}</summary>${value}</details>
    <style>#made::before { content: "${value}" }</style><div id="made"></div>
    <svg height="24"><text y="18" fill="red">${value}</text></svg>
    <p style="position: fixed; right: 20px; top: 60px; transform: rotate(20deg)">${value}</p><br>
    ${frameUrls.map((url) => `<iframe src="${url}"></iframe>`).join('')}
    <script>
      line.value = lines.value = '${value}';
      shown.type = 'text';
      for (const mode of ['open', 'closed']) document.getElementById(mode).attachShadow({ mode }).innerHTML = '<b>${value}</b>';
    </script>`);
}

/** Ways to show a value for a moment, or in another place, as statements on the boolean `on`. */
export const FLICKERS = {
  text: 'box.textContent = on ? value : ""',
  markup: 'box.innerHTML = on ? "<p><b>" + value.slice(0, 4) + "</b><i>" + value.slice(4) + "</i></p>" : ""',
  field: 'field.value = on ? value : ""',
  password: 'field.value ||= value; field.type = on ? "text" : "password"',
  'closed root': '(window.root ??= box.attachShadow({ mode: "closed" })).textContent = on ? value : ""',
  hidden: 'box.textContent ||= value; box.hidden = !on',
  pushed: 'box.textContent ||= value; gap.style.height = on ? "90px" : "0"',
  scrolled: 'box.textContent ||= value; scrollTo(0, on ? 40 : 0)',
};

/** Flickers at random for some frames after a key press, and then says "Over". */
export function flickering(value, statement, frames = 60) {
  return pageOf(`<div id="gap"></div><input id="field"><div id="box"></div><div style="height: 2000px"></div><script>
    onkeydown = async () => {
      const value = '${value}';
      let seed = 7;
      for (let frame = 0; frame <= ${frames}; frame++) {
        seed = (seed * 48271) % 2147483647;
        const on = frame < ${frames} && seed % 3 === 0;
        ${statement};
        await new Promise(requestAnimationFrame);
      }
      document.querySelector('h1').textContent = 'Over';
    };
  </script>`);
}

/** Decodes a picture, pictures joined end to end, or a video, and counts the red and the blue pixels of each frame. */
export function inkIn(bytes, format = 'image2pipe') {
  const { width, height } = SIZE;
  const args = `-v error -f ${format} -i - -vf scale=${width}:${height} -fps_mode passthrough -enc_time_base 1:1000 -pix_fmt rgb24 -f rawvideo -`;
  return new Promise((resolve, reject) => {
    const child = execFile('ffmpeg', args.split(' '), { encoding: 'buffer', maxBuffer: 2 ** 30 }, (error, pixels) => {
      if (error) return reject(error);
      const frames = [];
      for (let start = 0; start < pixels.length; start += width * height * 3) {
        const ink = { red: 0, blue: 0 };
        for (let at = start; at < start + width * height * 3; at += 3) {
          if (pixels[at] - pixels[at + 1] > 70 && pixels[at] - pixels[at + 2] > 70) ink.red++;
          if (pixels[at + 2] - pixels[at] > 70) ink.blue++;
        }
        frames.push(ink);
      }
      resolve(frames);
    });
    child.stdin.on('error', () => {}).end(bytes);
  });
}

/** `KEEP_PICTURES=DIR` keeps the pictures that a test judges, to be looked at. */
export function keep(name, bytes) {
  if (process.env.KEEP_PICTURES) writeFileSync(join(process.env.KEEP_PICTURES, name), bytes);
  return bytes;
}
