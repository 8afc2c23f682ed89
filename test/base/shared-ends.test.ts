import { expect, it } from 'vitest';
import { sharedEnds } from '../../src/base/shared-ends';

const LENGTHS = [0, 1, 511, 512, 513, 1024, 3000];

it.each(LENGTHS)('measures long texts that share %i characters at their start', (head) => {
  for (const tail of LENGTHS) {
    const around = (middle: string) => 'a'.repeat(head) + middle + 'z'.repeat(tail);
    expect(sharedEnds(around('b'), around('cd'))).toEqual({ head, tail });
    expect(sharedEnds('a'.repeat(head), 'a'.repeat(head + tail))).toEqual({ head, tail: 0 });
  }
});
