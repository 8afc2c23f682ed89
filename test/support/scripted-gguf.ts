import { GGUFValueType } from '@huggingface/gguf';
import { ALIGNMENT, count, ggufFile, type Tensor, text, TOKEN_TYPE } from './gguf-file';

/** A model whose next token depends only on its last one. A piece such as `<0xF0><0x9F>` is those bytes. */
export interface Script {
  /** The Jinja chat template. */
  template: string;
  eos: string;
  /** Control tokens. The first is BOS. */
  control: string[];
  /** Tokens that are matched whole but printed, such as `<think>`. */
  markers: string[];
  /** For each piece, the probability of each piece after it. A piece with no row leads to `eos`. */
  next: Record<string, Record<string, number>>;
}

/** The logit of every token that a row does not name. */
const FLOOR = -24;
const HEAD_WIDTH = 64;

/** GPT-2's printable stand-in for each byte. */
function byteAlphabet(): string[] {
  let spare = 256;
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCharCode(printable ? byte : spare++);
  });
}

function pieceBytes(piece: string): Buffer {
  return /^(<0x[0-9A-F]{2}>)+$/.test(piece)
    ? Buffer.from(piece.replace(/<0x|>/g, ''), 'hex')
    : Buffer.from(piece);
}

function buildVocabulary(script: Script) {
  const alphabet = byteAlphabet();
  const texts = [...alphabet];
  const types = texts.map(() => TOKEN_TYPE.normal);
  const special = new Map([
    ...script.control.map((piece) => [piece, TOKEN_TYPE.control] as const),
    ...script.markers.map((piece) => [piece, TOKEN_TYPE.userDefined] as const),
  ]);
  const followers = Object.values(script.next).flatMap((row) => Object.keys(row));
  const ids = new Map<string, number>();
  // Two spaces are the result of the one merge that a BPE vocabulary must have.
  for (const piece of ['  ', ...special.keys(), ...Object.keys(script.next), ...followers, script.eos]) {
    const text = special.has(piece)
      ? piece
      : Array.from(pieceBytes(piece), (byte) => alphabet[byte]).join('');
    if (!texts.includes(text)) {
      texts.push(text);
      types.push(special.get(piece) ?? TOKEN_TYPE.normal);
    }
    ids.set(piece, texts.indexOf(text));
  }
  while (texts.length % ALIGNMENT !== 0) {
    texts.push(`<unused${texts.length}>`);
    types.push(TOKEN_TYPE.unused);
  }
  return { texts, types, merge: `${alphabet[32]} ${alphabet[32]}`, idOf: (piece: string) => ids.get(piece)! };
}

type Vocabulary = ReturnType<typeof buildVocabulary>;

/** The embedding is one-hot by row of the script, the one block adds nothing, and the output holds the log-probabilities. */
function buildTensors(script: Script, { texts, idOf }: Vocabulary, width: number): Tensor[] {
  const rows = Object.entries(script.next);
  const stateOf = new Map(rows.map(([piece], index) => [idOf(piece), index + 1]));
  // RMS norm stretches a one-hot vector by this much.
  const gain = Math.sqrt(width);

  const embedding = new Float32Array(texts.length * width);
  texts.forEach((_, id) => (embedding[id * width + (stateOf.get(id) ?? 0)] = 1));
  const output = new Float32Array(texts.length * width).fill(FLOOR / gain);
  output[idOf(script.eos) * width] = 0;
  rows.forEach(([piece, row], index) => {
    for (const [follower, probability] of Object.entries(row)) {
      if (!(probability > 0 && probability <= 1)) {
        throw new Error(
          `${JSON.stringify(follower)} after ${JSON.stringify(piece)} has probability ${probability}.`,
        );
      }
      output[idOf(follower) * width + index + 1] = Math.log(probability) / gain;
    }
  });

  const ones = new Float32Array(width).fill(1);
  const zeros = new Float32Array(width * width);
  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'];
  const silent = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return [
    { name: 'token_embd', shape: [width, texts.length], data: embedding },
    { name: 'output', shape: [width, texts.length], data: output },
    ...norms.map((name) => ({ name, shape: [width], data: ones })),
    ...silent.map((name) => ({ name: `blk.0.${name}`, shape: [width, width], data: zeros })),
  ];
}

function metadata(script: Script, vocabulary: Vocabulary, width: number) {
  const { ARRAY, BOOL, FLOAT32, INT32, STRING } = GGUFValueType;
  return {
    'general.architecture': text('llama'),
    'general.name': text('scripted'),
    'llama.context_length': count(32768),
    'llama.embedding_length': count(width),
    'llama.block_count': count(1),
    'llama.feed_forward_length': count(width),
    'llama.attention.head_count': count(width / HEAD_WIDTH),
    'llama.attention.head_count_kv': count(width / HEAD_WIDTH),
    'llama.attention.layer_norm_rms_epsilon': { type: FLOAT32, value: 1e-9 },
    'llama.rope.dimension_count': count(HEAD_WIDTH),
    'tokenizer.ggml.model': text('gpt2'),
    'tokenizer.ggml.pre': text('gpt-2'),
    'tokenizer.ggml.tokens': { type: ARRAY, subType: STRING, value: vocabulary.texts },
    'tokenizer.ggml.token_type': { type: ARRAY, subType: INT32, value: vocabulary.types },
    'tokenizer.ggml.merges': { type: ARRAY, subType: STRING, value: [vocabulary.merge] },
    'tokenizer.ggml.bos_token_id': count(vocabulary.idOf(script.control[0] ?? script.eos)),
    'tokenizer.ggml.eos_token_id': count(vocabulary.idOf(script.eos)),
    'tokenizer.ggml.add_bos_token': { type: BOOL, value: false },
    'tokenizer.chat_template': text(script.template),
  };
}

export function widthOf(script: Script): number {
  return HEAD_WIDTH * Math.ceil((Object.keys(script.next).length + 1) / HEAD_WIDTH);
}

/** A tiny llama-architecture GGUF file that follows the script. */
export function scriptedGguf(script: Script): Buffer {
  const vocabulary = buildVocabulary(script);
  const width = widthOf(script);
  return ggufFile(metadata(script, vocabulary, width), buildTensors(script, vocabulary, width));
}
