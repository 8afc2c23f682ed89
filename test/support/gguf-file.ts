import { type GGUFTypedMetadata, GGUFValueType, serializeGgufMetadata } from '@huggingface/gguf';

/** `shape` has the fastest dimension first. The size in bytes must be a multiple of `ALIGNMENT`. */
export interface Tensor {
  name: string;
  /** `weight` unless given. */
  part?: string;
  shape: number[];
  data: Float32Array;
}

export const ALIGNMENT = 32;
export const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 };

export const count = (value: number) => ({ type: GGUFValueType.UINT32, value });
export const text = (value: string) => ({ type: GGUFValueType.STRING, value });

function littleEndian(size: 4 | 8, value: number): Buffer {
  const bytes = Buffer.alloc(size);
  bytes.writeUIntLE(value, 0, Math.min(size, 6));
  return bytes;
}

type TensorShape = Omit<Tensor, 'data'>;

function tensorTable(tensors: TensorShape[]): Buffer[] {
  const float32Type = littleEndian(4, 0);
  let offset = 0;
  return tensors.flatMap(({ name, part = 'weight', shape }) => {
    const label = Buffer.from(`${name}.${part}`);
    const start = littleEndian(8, offset);
    offset += shape.reduce((bytes, size) => bytes * size, Float32Array.BYTES_PER_ELEMENT);
    const sizes = shape.map((size) => littleEndian(8, size));
    return [
      littleEndian(8, label.length),
      label,
      littleEndian(4, shape.length),
      ...sizes,
      float32Type,
      start,
    ];
  });
}

/** All that comes before the tensors' data. */
export function ggufHeader(entries: object, tensors: TensorShape[]): Buffer {
  const counts = {
    version: count(3),
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(tensors.length) },
    kv_count: { type: GGUFValueType.UINT64, value: BigInt(Object.keys(entries).length) },
  };
  // No padding: the tensor table follows at once.
  const metadata = serializeGgufMetadata({ ...counts, ...entries } as GGUFTypedMetadata, { alignment: 1 });
  const header = Buffer.concat([metadata, ...tensorTable(tensors)]);
  const padding = Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT);
  return Buffer.concat([header, padding]);
}

export function ggufFile(entries: object, tensors: Tensor[]): Buffer {
  return Buffer.concat([
    ggufHeader(entries, tensors),
    ...tensors.map(({ data }) => new Uint8Array(data.buffer)),
  ]);
}
