/** Describes a family that gives each argument a tag. The first spelling of each marker is the template's. */
export interface TaggedForm {
  /** Around each call, or with `shared` around all of a turn's. */
  wrapper?: { open: readonly string[]; close: readonly string[]; shared?: boolean };
  /** `nameEnd` is empty where the first argument's tag ends the name. */
  call: { open: string; nameEnd: string; close: string };
  /** `stringEnd` and `jsonEnd` stand in for `end` where the tag gives the value's type. */
  key: { open: string; end: string; stringEnd?: string; jsonEnd?: string };
  /** With `padded`, one newline on each side of a value is layout. */
  value: { open?: string; close: string; padded?: boolean };
  /** Between two tags. */
  layout: string;
  /** The family's other markers. */
  markers?: readonly string[];
}
