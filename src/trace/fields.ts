/** The kinds of field in a record. A wrong bare field spoils its record; one that is wrapped here does not. */
import * as v from 'valibot';
import { asCount, isObject, type JsonObject } from '../base/json';
import { pieceFromBytes, type Piece } from './piece';

type Field<T> = v.GenericSchema<unknown, T>;

export const text = v.string();
export const flag = v.boolean();
export const number = v.custom<number>(Number.isFinite);
export const count = v.custom<number>((value) => asCount(value) !== undefined);
export const jsonObject = v.custom<JsonObject>(isObject);
export const piece: Field<Piece> = v.union([
  text,
  v.pipe(
    v.array(v.pipe(count, v.maxValue(255))),
    v.transform((bytes) => pieceFromBytes(bytes)),
  ),
]);

/** Dropped where it is wrong. */
export function optional<T>(field: Field<T>): v.OptionalSchema<Field<T>, undefined> {
  return v.fallback(v.optional(field), undefined);
}

/** `value` stands in where it is missing or wrong. */
export function withDefault<T>(field: Field<T>, value: NoInfer<T>): Field<T> {
  return v.fallback(field, () => value);
}

export function oneOf<const T extends string>(options: readonly T[], otherwise: NoInfer<T>): Field<T> {
  return withDefault(v.picklist(options), otherwise);
}

/** Wrong items are left out. */
export function items<T>(item: Field<T>): Field<T[]> {
  return v.pipe(
    v.array(optional(item)),
    v.transform((all) => all.filter((one) => one !== undefined)),
  );
}

/** Empty where it is missing or no list. */
export function list<T>(item: Field<T>): Field<T[]> {
  return v.fallback(items(item), () => []);
}

export const textOrEmpty = withDefault(text, '');
export const pieceOrEmpty = withDefault(piece, '');
export const flagOrFalse = withDefault(flag, false);
