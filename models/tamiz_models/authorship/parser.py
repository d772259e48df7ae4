"""Trees from a spaCy pipeline."""

from collections.abc import Callable, Sequence
from typing import Any

import spacy

from tamiz_models.authorship.writing import Token, Tree, Writing
from tamiz_models.errors import ModelError


def _tree(sentence: Any) -> Tree:
    return tuple(
        Token(
            # The language's own tags are finer than the universal ones, where it has any.
            token.tag_ or token.pos_,
            0 if token.head.i == token.i else token.head.i - sentence.start + 1,
            token.dep_,
        )
        for token in sentence
    )


def load_parser(name: str) -> Callable[[Sequence[Writing]], list[Writing]]:
    """`name` is an installed pipeline, or a folder that holds one."""
    try:
        pipeline = spacy.load(name, exclude=["ner", "lemmatizer"])
    except ImportError as error:  # some languages need a tokeniser from another package
        cause = str(error).partition("\n")[0]
        raise ModelError(f"cannot load the spaCy pipeline {name}: {cause}") from error
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise ModelError(
            f"cannot load the spaCy pipeline {name}: install one for the messages' language"
            " (python -m spacy download NAME), and name it or its folder with --parser"
        ) from error
    if not any("token.dep" in pipeline.get_pipe_meta(part).assigns for part in pipeline.pipe_names):
        raise ModelError(f"the spaCy pipeline {name} has no dependency parser")

    def parse(messages: Sequence[Writing]) -> list[Writing]:
        # spaCy would make a token, and so a branch, of each extra space.
        documents = pipeline.pipe(" ".join(each.text.split()) for each in messages)
        return [
            Writing(each.text, tuple(map(_tree, document.sents)))
            for each, document in zip(messages, documents, strict=True)
        ]

    return parse
