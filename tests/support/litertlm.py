"""Writes LiteRT-LM's container."""

import struct

import flatbuffers

BLOCK = 16 << 10
STRING_VALUE, TFLITE_SECTION = 9, 3


def litertlm(models):
    """`models` has each model's bytes under its type."""
    builder = flatbuffers.Builder()

    def table(*fields):
        builder.StartObject(len(fields))
        for slot, (kind, value) in enumerate(fields):
            getattr(builder, f"Prepend{kind}Slot")(slot, value, 0)
        return "UOffsetTRelative", builder.EndObject()

    def text(value):
        return "UOffsetTRelative", builder.CreateString(value)

    def vector(*tables):
        builder.StartVector(4, len(tables), 4)
        for _, offset in reversed(tables):
            builder.PrependUOffsetTRelative(offset)
        return "UOffsetTRelative", builder.EndVector()

    body, sections = b"", []
    for kind, model in models.items():
        body += bytes(-len(body) % BLOCK)
        begin = BLOCK + len(body)
        body += model
        item = table(text("model_type"), ("Uint8", STRING_VALUE), table(text(kind)))
        span = ("Uint64", begin), ("Uint64", begin + len(model))
        sections.append(table(vector(item), *span, ("Uint8", TFLITE_SECTION)))
    builder.Finish(table(table(), table(vector(*sections)))[1])
    metadata = bytes(builder.Output())
    header = b"LITERTLM" + struct.pack("<4IQ", 1, 7, 0, 0, 32 + len(metadata))
    return (header + metadata).ljust(BLOCK, b"\0") + body
