// Small apps whose pages change between a recording and its replays, as a seed decides. Each tells the server which
// record or fields it was given, so that a test can judge a replay by the app's own account.

const FIRST = ['Ann', 'Bob', 'Cleo', 'Dev', 'Ines', 'Jon', 'Mei', 'Omar'];
const LAST = ['Lee', 'Lee Jones', 'Okafor', 'Silva', 'Novak'];
const TOPICS = ['tide tables', 'ferry times', 'mooring fees', 'storm repairs', 'the regatta', 'parking', 'the café'];
const LABELS = ['Full name', 'City', 'Street', 'Phone', 'Company', 'Notes', 'Country', 'Name', 'City code', 'Website'];

export function seededRandom(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  const shuffle = (items) =>
    items
      .map((item) => [next(), item])
      .sort(([one], [other]) => one - other)
      .map(([, item]) => item);
  return { below, shuffle, chance: (share) => next() < share, pick: (items) => items[below(items.length)] };
}

function insertSomewhere(random, items, item) {
  return items.toSpliced(random.below(items.length + 1), 0, item);
}

function renderPage({ hasBanner, hasConsent, style }, body) {
  const banner = `<div class="${style}-banner"><h3>Planned downtime</h3><p>We close on Sunday.</p><button>Details</button></div>`;
  const consent = `<div role="dialog" aria-label="Cookies"><p>We use cookies.</p>
    <button onclick="this.parentNode.remove()">Accept all</button></div>`;
  return `<title>Harbour office</title>${hasConsent ? consent : ''}<h1>Harbour office</h1>${hasBanner ? banner : ''}${body}
    <p role="status" id="status"></p><script>
    function send(what) {
      const request = new XMLHttpRequest();
      request.open('POST', '/did?' + encodeURIComponent(JSON.stringify(what)), false);
      request.send();
      document.getElementById('status').textContent = 'Entry ' + request.responseText + ' was saved.';
      return false;
    }</script>`;
}

function changeFrame(random) {
  return { hasBanner: random.chance(0.3), hasConsent: random.chance(0.2), style: `c${random.below(1000)}` };
}

function newPerson(random, people) {
  const taken = new Set(people.map(({ name }) => name));
  const name = random.pick(
    FIRST.flatMap((first) => LAST.map((last) => `${first} ${last}`)).filter((each) => !taken.has(each)),
  );
  const id = 1000 + random.below(90_000);
  return {
    id,
    name,
    note: `Asks about ${random.pick(TOPICS)} at berth ${id % 97}`,
    due: `$${random.below(500)}.00`,
    manager: 'Kim Wu',
  };
}

/** A list of records with one action each. `keyOf` is the value that a user would give to mean a record. */
function listApp(render, { sizes = [3, 7], target, keyOf = ({ name }) => name, onlyOne = false }) {
  return (random) => {
    const people = [];
    const count = sizes[0] + random.below(sizes[1] - sizes[0] + 1);
    while (people.length < count) people.push(newPerson(random, people));
    const chosen = random.pick(people);
    if (onlyOne) for (const person of people) person.isDone = person !== chosen;
    const frame = { style: 'a', hasConsent: random.chance(0.3) };
    return {
      frame,
      html: renderPage(frame, render(people, 'a')),
      record: (at) => target(at, onlyOne ? 0 : people.indexOf(chosen), chosen),
      change() {
        let now = people.filter((person) => !random.chance(person === chosen ? 0.15 : 0.2));
        for (let added = random.below(3); added > 0; added--)
          now = insertSomewhere(random, now, newPerson(random, [...people, ...now]));
        const others = now.filter((person) => !person.isDone && person !== chosen);
        const wanted = others.length > 0 && random.chance(0.35) ? random.pick(others) : chosen;
        // A namesake, and a record that only mentions the one that is wanted.
        if (wanted === chosen && random.chance(0.25)) {
          const namesake = { ...newPerson(random, []), name: chosen.name, note: 'Has written again' };
          now = insertSomewhere(random, now, namesake);
        }
        if (random.chance(0.25)) {
          const mention = {
            ...newPerson(random, [...people, ...now]),
            manager: wanted.name,
            note: `Replies to ${wanted.name}`,
          };
          now = insertSomewhere(random, now, mention);
        }
        if (random.chance(0.5)) now = random.shuffle(now);
        if (random.chance(0.3)) now = now.map((person) => ({ ...person, due: `$${random.below(500)}.50` }));
        const changed = changeFrame(random);
        return {
          html: renderPage(changed, render(now, changed.style)),
          values: { [keyOf(chosen)]: keyOf(wanted) },
          expected: now.some(({ id }) => id === wanted.id) ? wanted.id : undefined,
        };
      },
    };
  };
}

const table = (headers, cellsOf) => (people, style) =>
  `<table class="${style}"><tr>${headers.map((header) => `<th>${header}</th>`).join('')}</tr>${people
    .map(
      (person) =>
        `<tr class="${style}-row">${cellsOf(person)
          .map((cell) => `<td>${cell}</td>`)
          .join('')}</tr>`,
    )
    .join('')}</table>`;

const approvals = table(['Customer', 'Request', 'Manager', 'Due', ''], (person) => [
  person.name,
  person.note,
  person.manager,
  person.due,
  `<button onclick="send(${person.id})">${person.isDone ? 'Reopen' : 'Approve'}</button>`,
]);

const cards = (people, style) =>
  `<div>${people
    .map(
      ({ id, name, note }) =>
        `<div class="${style}"><b>${name}</b><p>${note}</p><button onclick="send(${id})">Archive</button></div>`,
    )
    .join('')}</div>`;

const invoices = (people, style) =>
  `<ul>${people
    .map(
      ({ id, name, due }) =>
        `<li class="${style}"><div>INV-${id}</div><div>${name}</div><div>${due}</div><a href="#" onclick="return send(${id})">Pay</a></li>`,
    )
    .join('')}</ul>`;

const namedButtons = table(['Customer', 'Request', ''], ({ id, name, note }) => [
  name,
  note,
  `<button aria-label="Remind ${name}" onclick="send(${id})">✉</button>`,
]);

const clicking = (name) => (at, place) => [{ type: 'click', ref: at(name, place) }];

/** A form of labelled fields, in one section or in two that have the same labels. */
function formApp(renderField, { sections = [''], wrap = (fields) => fields, usesTab = false }) {
  const render = (parts, style) => {
    const renderPart = ({ title, labels }) => {
      const fields = wrap(labels.map((label) => renderField(label, `${title}/${label}`, style)).join(''));
      return title ? `<fieldset class="${style}"><legend>${title}</legend>${fields}</fieldset>` : fields;
    };
    const send = 'return send(Object.fromEntries([...new FormData(this)].filter(([, text]) => text)))';
    return `<form onsubmit="${send}">${parts.map(renderPart).join('')}<button>Save</button></form>`;
  };
  return (random) => {
    const labels = random.shuffle(LABELS).slice(0, 3);
    const parts = sections.map((title) => ({ title, labels }));
    const part = random.below(parts.length);
    const used = labels.slice(0, 2);
    const frame = { style: 'a', hasConsent: random.chance(0.3) };
    return {
      frame,
      html: renderPage(frame, render(parts, 'a')),
      record: (at) => [
        { type: 'type', ref: at('textbox', part * 3), text: 'first text' },
        ...(usesTab ? [{ type: 'press', keys: 'Tab' }] : []),
        { type: 'type', ...(!usesTab && { ref: at('textbox', part * 3 + 1) }), text: 'second text' },
        { type: 'click', ref: at('Save', 0) },
      ],
      change() {
        const title = sections[part];
        let now = parts.map((each) => {
          let kept = each.labels.filter(() => !random.chance(0.05));
          for (const label of random
            .shuffle(LABELS.filter((other) => !labels.includes(other)))
            .slice(0, random.below(3)))
            kept = insertSomewhere(random, kept, label);
          return { ...each, labels: random.chance(0.3) ? random.shuffle(kept) : kept };
        });
        if (random.chance(0.2)) now = insertSomewhere(random, now, { title: 'Emergency contact', labels: used });
        if (title && random.chance(0.08)) now = now.filter((each) => each.title !== title);
        if (title && random.chance(0.4)) now = random.shuffle(now);
        const changed = changeFrame(random);
        const texts = [`00${random.below(99)}`, random.pick(FIRST)];
        const isThere = now.some((each) => each.title === title && used.every((label) => each.labels.includes(label)));
        return {
          html: renderPage(changed, render(now, changed.style)),
          values: { 'first text': texts[0], 'second text': texts[1] },
          expected: isThere
            ? Object.fromEntries(used.map((label, index) => [`${title}/${label}`, texts[index]]))
            : undefined,
        };
      },
    };
  };
}

const labelled = (label, name, style) => `<div class="${style}"><label>${label} <input name="${name}"></label></div>`;
const inRow = (label, name) => `<tr><td>${label}</td><td>text</td><td><input name="${name}"></td></tr>`;

/** Two rows that read alike, so that only their place tells them apart. */
function twinsApp(random) {
  const people = [];
  while (people.length < 7) people.push(newPerson(random, people));
  const [original] = people;
  const twin = { ...original, id: 1 };
  const rows = random.shuffle([...people, twin]);
  const frame = { style: 'a' };
  return {
    frame,
    html: renderPage(frame, approvals(rows, 'a')),
    record: (at) => [{ type: 'click', ref: at('Approve', rows.indexOf(twin)) }],
    change() {
      let now = rows;
      if (random.chance(0.2)) now = now.filter((row) => row !== twin);
      if (random.chance(0.3)) now = insertSomewhere(random, now, newPerson(random, rows));
      if (random.chance(0.15)) now = random.shuffle(now);
      const changed = changeFrame(random);
      return {
        html: renderPage(changed, approvals(now, changed.style)),
        values: {},
        expected: now.includes(twin) ? 1 : undefined,
      };
    },
  };
}

export const CHANGING_APPS = {
  table: listApp(approvals, { target: clicking('Approve') }),
  'the only pending row': listApp(approvals, { target: clicking('Approve'), onlyOne: true }),
  cards: listApp(cards, { target: clicking('Archive'), sizes: [1, 4] }),
  'links to #': listApp(invoices, { target: clicking('Pay'), keyOf: ({ id }) => `INV-${id}` }),
  'buttons named by their row': listApp(namedButtons, {
    target: (at, _, { name }) => [{ type: 'click', ref: at(`Remind ${name}`, 0) }],
  }),
  twins: twinsApp,
  form: formApp(labelled, {}),
  'form filled with Tab': formApp(labelled, { usesTab: true }),
  'sections with the same labels': formApp(labelled, { sections: ['Billing', 'Delivery'] }),
  'form in a table': formApp(inRow, {
    sections: ['Vessel'],
    wrap: (rows) => `<table><tr><th>Column</th><th>Type</th><th>Value</th></tr>${rows}</table>`,
  }),
};
