"""What a network can tell about a text, by name."""

SARCASM = "sarcasm"  # the model's own output; each of the others is a head on the text's vector

# The classes of each output, in the order of its logits.
CLASSES = {
    SARCASM: ("sincere", "sarcastic"),
    "sentiment": ("negative", "neutral", "positive"),
}
HEADS = tuple(name for name in CLASSES if name != SARCASM)

# The mean of the text's vectors, which a backend gives when a step asks for it.
TEXT_VECTOR = "text_vector"
