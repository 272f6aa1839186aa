"""The parts of `set=` that are not flags: environment variables, and the model argument."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from knowledgebase.snippets.invocation import Invocation
from knowledgebase.snippets.shell_words import Word
from knowledgebase.snippets.validate import read

MODEL = "model"

# A variable in front of one of these may not reach the program that it starts.
_OWN_ENVIRONMENT = re.compile(r"docker|podman|nerdctl|kubectl|oc|sudo|env|apptainer|singularity")


def set_word(invocation: Invocation, name: str) -> Word | None:
    """Return a command's model argument, or its assignment to a variable."""
    if name == MODEL:
        arguments = read(invocation, None)
        option = arguments.use("--model")
        return next(iter(arguments.positionals), option.words[-1] if option else None)
    return next((w for w in invocation.context.prefix if w.text.startswith(f"{name}=")), None)


def retargeted(own: Invocation, snippet: Invocation, names: Sequence[str]) -> Invocation | None:
    """Give the user's command the snippet's variables and model, or return None if it cannot."""
    for name in (each for each in names if not each.startswith("-")):
        old, new, context = set_word(own, name), set_word(snippet, name), own.context
        if new and name == MODEL and old:
            new = replace(new, text="--model=" * old.text.startswith("--model=") + new.text)
            context = replace(context, words=_swapped(context.words, old, new))
            own = replace(own, args=_swapped(own.args, old, new), context=context)
        elif new and name != MODEL and not _hides_variables(own):
            prefix = _swapped(context.prefix, old, new) if old else (*context.prefix, new)
            own = replace(own, context=replace(context, prefix=prefix))
        else:
            return None
    return own


def _swapped(words: tuple[Word, ...], old: Word, new: Word) -> tuple[Word, ...]:
    return tuple(new if word is old else word for word in words)


def _hides_variables(own: Invocation) -> bool:
    return any(_OWN_ENVIRONMENT.fullmatch(posixpath.basename(w.text)) for w in own.context.words)
