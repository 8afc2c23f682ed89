import { buffer } from 'node:stream/consumers';
import { startStandIn } from '../support/stand-in';

type Fields = Map<number, Buffer[]>;

/** One level of protobuf, each field as its bytes. */
function fieldsOf(bytes: Buffer): Fields {
  const fields: Fields = new Map();
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  };
  while (at < bytes.length) {
    const tag = varint();
    const length = [0, 8, tag % 8 === 2 ? varint() : 0, 0, 0, 4][tag % 8];
    const value = tag % 8 === 0 ? Buffer.from(String(varint())) : bytes.subarray(at, (at += length));
    fields.set(tag >> 3, [...(fields.get(tag >> 3) ?? []), value]);
  }
  return fields;
}

const children = (fields: Fields, key: number): Fields[] => (fields.get(key) ?? []).map(fieldsOf);
const textOf = (fields: Fields, key: number, encoding?: 'hex') => fields.get(key)?.[0].toString(encoding);

function valueOf(any: Fields): unknown {
  if (any.has(2)) return textOf(any, 2) === '1';
  if (any.has(3)) return Number(textOf(any, 3));
  if (any.has(5)) return children(children(any, 5)[0], 1).map(valueOf);
  return any.get(4)?.[0].readDoubleLE() ?? textOf(any, 1);
}

const attributesOf = (fields: Fields, key: number): Record<string, unknown> =>
  Object.fromEntries(children(fields, key).map((pair) => [textOf(pair, 1), valueOf(children(pair, 2)[0])]));

/** The numbers are those of OTLP's trace.proto. */
function spansOf(body: Buffer) {
  return children(fieldsOf(body), 1)
    .flatMap((resource) => children(resource, 2))
    .flatMap((scope) => children(scope, 2))
    .map((span) => ({
      trace: textOf(span, 1, 'hex'),
      parent: textOf(span, 4, 'hex'),
      name: textOf(span, 5),
      attributes: attributesOf(span, 9),
      events: children(span, 11).map((event) => attributesOf(event, 3)),
    }));
}

/** With a `status` of `null` it never answers. */
export async function startReceiver(status: number | null = 200) {
  const bodies: Buffer[] = [];
  const url = await startStandIn((request, response) => {
    void buffer(request).then((body) => {
      if (request.url === '/v1/traces') bodies.push(body);
      if (status !== null) response.writeHead(status).end();
    });
  });
  return { url, spans: () => bodies.flatMap(spansOf), bytes: () => Buffer.concat(bodies).toString() };
}
