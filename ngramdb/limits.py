"""The stated limits. Input past one of them is refused."""

MAX_ORDER = 20
MAX_LINE_BYTES = 64 << 20
MAX_VOCABULARY = 2**31 - 1
MAX_GROUP_MODELS = 1000
