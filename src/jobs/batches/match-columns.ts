import { invalidField } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { columnKey } from '../../documents/tables/table.ts';
import type { Params } from '../../protocol/hire.ts';
import type { Columns } from './records.ts';

/** A place in a playbook or a task that a column can fill. */
export interface Parameter {
  name: string;
  /** Where its value comes from if no column has it. */
  otherwise: 'given' | 'default' | 'nothing';
}

const quote = (names: string[]): string => clip(names.map((name) => `"${name}"`).join(', '), 400);

/** Gives each column its parameter. It throws wherever a row could take a value that its author did not mean. */
export function matchColumns(names: string[], parameters: Parameter[], ignored: string[] = []): Columns {
  const isIgnored = (name: string): boolean => ignored.some((each) => isSameName(each, name));
  const columns = names.map((name) => ({ name, param: isIgnored(name) ? null : findParameter(name, parameters) }));
  for (const { name, otherwise } of parameters) {
    const own = columns.filter(({ param }) => param === name).map((column) => column.name);
    if (own.length > 1) throw invalidField('rows', `the columns ${quote(own)} all mean ${name}. Rename or delete one.`);
    if (own.length === 1 && otherwise === 'given')
      throw invalidField('rows', `${name} is both a column and a parameter for all rows. Leave one of them out.`);
  }
  const spare = columns.filter(({ name, param }) => !param && !isIgnored(name)).map(({ name }) => name);
  const unfilled = (otherwise: Parameter['otherwise']): string[] =>
    parameters
      .filter((each) => each.otherwise === otherwise && !columns.some(({ param }) => param === each.name))
      .map(({ name }) => name);
  const [missing, defaulted] = [unfilled('nothing'), unfilled('default')];
  if (missing.length > 0) {
    const advice = 'Add a column, or give it as a parameter or a secret';
    throw invalidField(
      'rows',
      `nothing gives a value for ${quote(missing)}. ${advice}. The columns are ${quote(names)}.`,
    );
  }
  // A recorded playbook has a default for every field, which a misspelt column would enter in every row.
  if (spare.length > 0 && defaulted.length > 0) {
    throw invalidField(
      'rows',
      `no parameter is named like the column ${quote(spare)}, while ${quote(defaulted)} would keep its default in ` +
        'every row. Rename the column, or else give the parameter, or name the column in ignoreColumns (--ignore-column).',
    );
  }
  if (columns.some(({ param }) => param)) return columns;
  throw invalidField('rows', `no column is named like a parameter: ${quote(parameters.map(({ name }) => name))}.`);
}

export function toValues(columns: Columns, cells: string[]): Params {
  return Object.fromEntries(columns.flatMap(({ param }, at) => (param ? [[param, cells[at] ?? '']] : [])));
}

function isSameName(one: string, other: string): boolean {
  return one === other || (columnKey(one) !== '' && columnKey(one) === columnKey(other));
}

function findParameter(column: string, parameters: Parameter[]): string | null {
  const alike = parameters.map(({ name }) => name).filter((name) => isSameName(name, column));
  if (alike.includes(column)) return column;
  if (alike.length < 2) return alike[0] ?? null;
  throw invalidField('rows', `the column "${column}" could mean any of ${quote(alike)}. Spell it exactly like one.`);
}
