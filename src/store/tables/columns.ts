import type { ColumnType } from 'kysely';

/** A `json` column: written as text, read parsed. Not `jsonb`, which refuses the NUL characters that pages contain. */
export type Json<Value> = ColumnType<Value, string, string>;
export type NullableJson<Value> = ColumnType<Value | null, string | null | undefined, string | null>;
