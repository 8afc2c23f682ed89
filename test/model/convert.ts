/** Turns a Hugging Face Llama checkpoint with BF16 weights and SmolLM's tokenizer into a GGUF file. */
import { appendFileSync, closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { GGUFValueType } from '@huggingface/gguf';
import { count, ggufHeader, text, TOKEN_TYPE } from '../support/gguf-file';

interface Config {
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  max_position_embeddings: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: (string | string[])[] };
}

interface StoredTensor {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const GGUF_NAMES: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

function ggufName(name: string): string {
  const [, layer, part = ''] = /^(?:model\.layers\.(\d+)\.)?(.*)\.weight$/.exec(name) ?? [];
  const known = GGUF_NAMES[part];
  if (known === undefined) throw new Error(`The checkpoint has an unknown tensor, ${name}.`);
  return layer === undefined ? known : `blk.${layer}.${known}`;
}

/** BF16 is the upper half of a float. */
function widen(bytes: Buffer): Float32Array {
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  const bits = new Uint32Array(halves.length);
  for (let at = 0; at < bits.length; at++) bits[at] = halves[at]! << 16;
  return new Float32Array(bits.buffer);
}

/** The checkpoint rotates the two halves of a head against each other, and llama.cpp rotates neighbours. */
function interleaveHalves(data: Float32Array, width: number, headSize: number): Float32Array {
  const moved = new Float32Array(data.length);
  for (let row = 0; row < data.length / width; row++) {
    const within = row % headSize;
    const from = row - within + (within % 2) * (headSize / 2) + (within >> 1);
    moved.set(data.subarray(from * width, (from + 1) * width), row * width);
  }
  return moved;
}

function readBytes(path: string, from: number, to: number): Buffer {
  const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(to - from)];
  readSync(file, bytes, 0, bytes.length, from);
  closeSync(file);
  return bytes;
}

/** Each is read when it is asked for, since a checkpoint may be too large for one buffer. */
function listTensors(safetensors: string, headSize: number) {
  const start = 8 + Number(readBytes(safetensors, 0, 8).readBigUInt64LE());
  const table = JSON.parse(String(readBytes(safetensors, 8, start))) as Record<string, StoredTensor>;
  delete table.__metadata__;
  return Object.entries(table).map(([stored, { dtype, shape, data_offsets: offsets }]) => {
    if (dtype !== 'BF16') throw new Error(`${stored} is ${dtype}, not BF16.`);
    const name = ggufName(stored);
    function read(): Float32Array {
      const data = widen(readBytes(safetensors, start + offsets[0], start + offsets[1]));
      return /attn_[qk]$/.test(name) ? interleaveHalves(data, shape[1]!, headSize) : data;
    }
    return { name, shape: shape.toReversed(), read };
  });
}

function tokenizerEntries({ model, added_tokens: added }: Tokenizer) {
  const { ARRAY, BOOL, INT32, STRING } = GGUFValueType;
  const tokens: string[] = [];
  for (const [piece, id] of Object.entries(model.vocab)) tokens[id] = piece;
  const types = tokens.map(() => TOKEN_TYPE.normal);
  for (const { id } of added) types[id] = TOKEN_TYPE.control;
  const merges = model.merges.map((merge) => [merge].flat().join(' '));
  return {
    'tokenizer.ggml.model': text('gpt2'),
    'tokenizer.ggml.pre': text('smollm'),
    'tokenizer.ggml.tokens': { type: ARRAY, subType: STRING, value: tokens },
    'tokenizer.ggml.token_type': { type: ARRAY, subType: INT32, value: types },
    'tokenizer.ggml.merges': { type: ARRAY, subType: STRING, value: merges },
    'tokenizer.ggml.add_bos_token': { type: BOOL, value: false },
  };
}

export function convertToGguf(
  name: string,
  config: Config,
  tokenizer: Tokenizer,
  safetensors: string,
  target: string,
): void {
  const headSize = config.hidden_size / config.num_attention_heads;
  const float = (value: number) => ({ type: GGUFValueType.FLOAT32, value });
  const entries = {
    'general.architecture': text('llama'),
    'general.name': text(name),
    'llama.context_length': count(config.max_position_embeddings),
    'llama.embedding_length': count(config.hidden_size),
    'llama.block_count': count(config.num_hidden_layers),
    'llama.feed_forward_length': count(config.intermediate_size),
    'llama.attention.head_count': count(config.num_attention_heads),
    'llama.attention.head_count_kv': count(config.num_key_value_heads),
    'llama.attention.layer_norm_rms_epsilon': float(config.rms_norm_eps),
    'llama.rope.dimension_count': count(headSize),
    'llama.rope.freq_base': float(config.rope_theta),
    'tokenizer.ggml.bos_token_id': count(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': count(config.eos_token_id),
    ...tokenizerEntries(tokenizer),
  };
  const tensors = listTensors(safetensors, headSize);
  writeFileSync(target, ggufHeader(entries, tensors));
  for (const { read } of tensors) appendFileSync(target, read());
}
