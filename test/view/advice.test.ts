import { expect, test } from 'vitest';
import { ADVICE, adviceFor } from '../../src/view/advice';

test.each(['anomalous-prefix', 'anomalous-suffix', 'altered-copy'])(
  'advice for %s fits the cause',
  (rule) => {
    expect(adviceFor(rule, 'grammar')).toContain('newer server');
    expect(adviceFor(rule, 'grammar')).not.toMatch(/whether|temperature/);
    expect(adviceFor(rule, 'sampler')).toContain('temperature');
    expect(adviceFor(rule, 'model')).toContain('Prompt tab');
    expect(adviceFor(rule, 'unknown')).toBe(ADVICE[rule]);
  },
);
