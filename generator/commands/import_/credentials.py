"""Keeps tokens and passwords out of specs, which are committed to Git."""

import re
from functools import lru_cache

from generator.commands.import_ import marks
from generator.commands.import_.marks import MarkKind
from generator.diagnostics.credentials import credentials_in

_NAME = re.compile(
    r"(^|[_.-])(token|secret|password|passwd|api_?key|(api|access|secret|private|auth|license|kaggle|wandb)[_-]key)$",
    re.IGNORECASE,
)
_LOOKALIKE = re.compile(
    r"(^|[_.-])((bos|eos|pad|unk|sep|cls|mask|stop|start|end|per|max|first|image)[_-]token|pull[_-]secret)$",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"|true|false|none|null|-?\d{1,5}|\.{0,2}/.*|\$.*", re.IGNORECASE | re.DOTALL)
# These have a usual variable, or are judged more strictly here than in a spec.
_SHAPES = {
    "HF_TOKEN": re.compile(r"\bhf_[A-Za-z0-9]{20,}"),
    "API_KEY": re.compile(r"(?<![\w/-])(sk-[\w-]{20,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16}|xox[abp]-[\w-]{10,})"),
    "ACCESS_TOKEN": re.compile(r"\bya29\.[\w.-]{20,}|(?<=Bearer )[\w.~+/=-]{16,}"),
    "PRIVATE_KEY": re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----", re.DOTALL),
}
_URL_PASSWORD = re.compile(r"(://[^\s/:@'\"]+:)([^\s/@'\"$]+)(?=@)")
_SETTING = re.compile(
    r"""(?<![\w.-])(?P<lead>(?P<key>[\w.-]+)=|(?P<flag>--[\w-]+)[ ]+(?!-))"""
    r"""(?=(?P<value>'[^'\n]*'|"[^"\n]*"|[^\s'";&|()<>`\\]+))"""
)


def is_secret(name: str, value: str = "x") -> bool:
    """Whether a variable or setting of this name, with this value, is a credential."""
    return bool(_NAME.search(name)) and not _LOOKALIKE.search(name) and not _HARMLESS.fullmatch(value)


def holds_one(name: str, value: str) -> bool:
    """Whether a variable is a credential, or has one in its text."""
    return is_secret(name, value) or bool(names(hidden(value)))


def secret(name: str) -> str:
    return marks.mark(MarkKind.SECRET, re.sub(r"\W", "_", name.lstrip("-")).upper())


def names(text: str) -> list[str]:
    return [what for kind, what in marks.found(text) if kind is MarkKind.SECRET]


@lru_cache(maxsize=4096)  # It is asked about every key and value, and most of them repeat.
def hidden(text: str) -> str:
    """The text with a mark in place of each credential."""
    text = marks.replace(text, _from_the_environment)
    for match in reversed(list(_SETTING.finditer(text))):
        key, value = match["key"] or match["flag"], match["value"].strip("'\"")
        if is_secret(key, value) and not names(value):
            text = text[: match.end()] + secret(key) + text[match.end() + len(match["value"]) :]
    for name, shape in _SHAPES.items():
        text = shape.sub(secret(name), text) if shape.search(text) else text
    text = _URL_PASSWORD.sub(lambda url: url[1] + (url[2] if names(url[2]) else secret("URL_PASSWORD")), text)
    for start, end, what in reversed(credentials_in(text)):
        if marks.known(text[start:end]):
            name = "_".join(re.findall(r"\w{3,}", what))  # "a GitLab token" gives GITLAB_TOKEN
            text = text[:start] + secret(name) + text[end:]
    return text


def _from_the_environment(kind: MarkKind, what: str) -> str:
    if kind is MarkKind.UNSET and re.fullmatch(r"\$\w+", what) and is_secret(what[1:]):
        return secret(what[1:])
    return marks.mark(kind, what if kind is MarkKind.SECRET else hidden(what))


def reference(name: str) -> dict[str, str]:
    """The `env` value that takes the place of a credential."""
    return {"secret": marks.fill(f"the Secret that holds {name}"), "key": name}
