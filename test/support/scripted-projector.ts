import { GGUFValueType } from '@huggingface/gguf';
import { count, ggufFile, type Tensor, text } from './gguf-file';

const WIDTH = 32;
const IMAGE = 64;
const PATCH = 8;

function zeros(name: string, shape: number[], part?: string): Tensor {
  return { name, part, shape, data: new Float32Array(shape.reduce((size, side) => size * side)) };
}

function withBias(name: string, shape: number[]): Tensor[] {
  return [zeros(name, shape), zeros(name, [WIDTH], 'bias')];
}

/** A projector that sees nothing. With it, the server behaves as it does for a vision model. */
export function projectorGguf(modelWidth: number): Buffer {
  const { ARRAY, BOOL, FLOAT32 } = GGUFValueType;
  const grey = { type: ARRAY, subType: FLOAT32, value: [0.5, 0.5, 0.5] };
  const metadata = {
    'general.architecture': text('clip'),
    'clip.has_vision_encoder': { type: BOOL, value: true },
    'clip.projector_type': text('gemma3'),
    'clip.use_gelu': { type: BOOL, value: true },
    'clip.vision.embedding_length': count(WIDTH),
    'clip.vision.feed_forward_length': count(WIDTH),
    'clip.vision.block_count': count(1),
    'clip.vision.projection_dim': count(modelWidth),
    'clip.vision.image_size': count(IMAGE),
    'clip.vision.patch_size': count(PATCH),
    'clip.vision.attention.head_count': count(1),
    'clip.vision.attention.layer_norm_epsilon': { type: FLOAT32, value: 1e-6 },
    'clip.vision.image_mean': grey,
    'clip.vision.image_std': grey,
  };
  const layers = ['attn_q', 'attn_k', 'attn_v', 'attn_out', 'ffn_up', 'ffn_down'];
  return ggufFile(metadata, [
    ...withBias('v.patch_embd', [PATCH, PATCH, 3, WIDTH]),
    zeros('v.position_embd', [WIDTH, (IMAGE / PATCH) ** 2]),
    zeros('mm.input_projection', [modelWidth, WIDTH]),
    zeros('mm.soft_emb_norm', [WIDTH]),
    ...layers.flatMap((name) => withBias(`v.blk.0.${name}`, [WIDTH, WIDTH])),
    ...['post_ln', 'blk.0.ln1', 'blk.0.ln2'].flatMap((name) => withBias(`v.${name}`, [WIDTH])),
  ]);
}
