const CONTROL = /^(\s*)- '?(\w+)(?: "((?:[^"\\]|\\.)*)")?.*?\bref=(\w+)[^:]*(?:: (.*))?/;
const WORDS = /"(.+?)"|(?:text|\]): (.+)/;

/** Playwright leaves out a name that only repeats what the control holds. */
function wordsBelow(lines, indent) {
  const end = lines.findIndex((line) => !line.startsWith(`${indent} `));
  const below = lines.slice(0, end === -1 ? undefined : end);
  return below.map((line) => WORDS.exec(line)?.slice(1).join('') ?? '').join(' ');
}

/** Both peers write a control as `- role "name" [ref=e1]`. */
export function controlsIn(snapshot) {
  const lines = snapshot.split('\n');
  return lines.flatMap((line, index) => {
    const [, indent, role, name, ref, text] = CONTROL.exec(line) ?? [];
    if (!ref) return [];
    const isNamedByContent = ['link', 'button', 'menuitem'].includes(role);
    const words = name ?? (isNamedByContent ? (text ?? wordsBelow(lines.slice(index + 1), indent)) : '');
    return { role, name: words.replace(/\s+/g, ' ').trim(), ref };
  });
}

export const findRef = (controls, { role, name, nth = 0 }) =>
  controls.filter((control) => role.test(control.role) && name.test(control.name)).at(nth)?.ref;

export function requireRef(controls, step) {
  const ref = findRef(controls, step);
  if (!ref) throw new Error(`No ${step.role} is named ${step.name}.`);
  return ref;
}
