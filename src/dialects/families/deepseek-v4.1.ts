import type { Dialect } from '../dialect';
import { deepseekDsml, dsmlCalls } from './deepseek-dsml';

export const deepseekV41: Dialect = {
  id: 'deepseek-v4.1',
  template: /｜DSML｜ invoke|｜DSML｜[^]*['"] invoke name=/,
  signature: /<｜DSML｜ invoke name="/,
  hint: /<｜DSML｜ /,
  reasoning: deepseekDsml.reasoning,
  endOfTurn: deepseekDsml.endOfTurn,
  calls: dsmlCalls(['calls'], '｜DSML｜ '),
};
