"""Streams text from an ONNX language model, and reports its speed."""

import argparse
import sys

from braze import Error, LanguageModel, SessionOptions
from braze._language import generate


def main() -> None:
    parser = argparse.ArgumentParser("python -m braze.generate", description=__doc__)
    parser.add_argument("model", help="a folder, or a name on the Hugging Face hub")
    parser.add_argument("prompt")
    parser.add_argument("--file", help="the model's ONNX file, such as onnx/model_q4.onnx")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--chat", action="store_true", help="put the prompt in the chat template")
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--temperature", type=float, default=0, help="0 takes the likeliest token")
    parser.add_argument("--top-k", type=int, default=0)
    parser.add_argument("--top-p", type=float, default=1)
    parser.add_argument("--seed", type=int)
    args = vars(parser.parse_args())

    try:
        options = SessionOptions(args.pop("threads"))
        text = generate(LanguageModel(args.pop("model"), args.pop("file"), options), **args)
        for piece in text:
            print(piece, end="", flush=True)
    except Error as error:
        sys.exit(f"braze: {error}")
    print(flush=True)
    print(
        f"Read {len(text.prompt_tokens)} tokens in {text.prompt_seconds:.2f} s, "
        f"and wrote {len(text.tokens)} at {text.tokens_per_second:.1f} tokens a second.",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
